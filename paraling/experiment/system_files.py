"""A system's files in one fold: test posteriors, out-of-fold posteriors, and what was chosen."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from paraling.evaluation.summary import Summary
from paraling.formats.archive import Archive, write_archive
from paraling.types import Floats


def degraded_key(kind: str, utterance: str) -> str:
    return f"{kind}-{utterance}"


@dataclass(frozen=True)
class SystemFiles:
    folder: Path
    name: str

    @property
    def test(self) -> Path:
        return self.folder / f"{self.name}.test.scp"

    @property
    def cv(self) -> Path:
        return self.folder / f"{self.name}.cv.scp"

    @property
    def degraded(self) -> Path:
        """The answers for the test set's degraded copies, if there are any and it judges utterances alone."""
        return self.folder / f"{self.name}.degraded.scp"

    @property
    def json(self) -> Path:
        return self.folder / f"{self.name}.json"

    def all(self) -> list[Path]:
        scps = self.test, self.cv, *filter(Path.is_file, [self.degraded])
        return [self.json, *(scp.with_suffix(suffix) for scp in scps for suffix in (".scp", ".ark"))]

    def degraded_answers(self) -> dict[str, dict[str, Floats]]:
        """By kind and utterance."""
        answers: dict[str, dict[str, Floats]] = defaultdict(dict)
        for key, answer in Archive(self.degraded).items() if self.degraded.is_file() else ():
            kind, _, utterance = key.partition("-")
            answers[kind][utterance] = answer
        return answers

    def summary(self) -> Summary:
        return msgspec.json.decode(self.json.read_bytes(), type=Summary)

    def write(self, test: tuple[Sequence[str], Floats], cv: tuple[Sequence[str], Floats], summary: Summary) -> None:
        write_archive(self.test, zip(*test, strict=True))
        write_archive(self.cv, zip(*cv, strict=True))
        self.json.write_bytes(msgspec.json.format(msgspec.json.encode(summary)))
