"""Whether what earlier steps made still follows from their inputs, however far back."""

import os
from functools import lru_cache
from pathlib import Path
from typing import Any

from paraling.engine.code import fingerprint
from paraling.engine.digests import Digests
from paraling.engine.tasks import Record, follow_move, records_in
from paraling.errors import UserError


@lru_cache(maxsize=1 << 14)  # every step follows the same records
def _resolved(folder: str, relative: str) -> str:
    return os.path.normpath(os.path.join(folder, relative))


def _absolute(folder: str, path: str) -> str:
    return path if path.startswith(os.sep) else _resolved(folder, path)


class Outdated(UserError):
    pass


class Lineage:
    """Without this, `--stage 7` after a change of folds would score DNNs that have seen the test speakers."""

    def __init__(self, digests: Digests) -> None:
        self.digests = digests
        self.makers: dict[str, dict[str, Record]] = {}
        self.checked: dict[int, Record] = {}
        self.faults: dict[int, Outdated] = {}
        self.seen: dict[str, str | None] = {}  # the digest of each input that has been checked
        self.options: dict[str, Any] = {}

    def check(self, path: str) -> None:
        """`path` is absolute."""
        folder, name = os.path.split(path)
        if folder not in self.makers:
            self.makers[folder] = {}
            for record_path, made in records_in(Path(folder)):
                follow_move(record_path, made)
                self.makers[folder].update(dict.fromkeys(made.outputs, made))
        if record := self.makers[folder].get(name):
            if id(record) not in self.checked:
                self.checked[id(record)] = record
                try:
                    self.check_inputs(record, path)
                except Outdated as fault:
                    self.faults[id(record)] = fault
            if id(record) in self.faults:
                raise self.faults[id(record)]

    def check_inputs(self, record: Record, output: str) -> None:
        self.options.update(record.options)
        for relative, digest in record.inputs:
            if (source := _absolute(record.folder, relative)) not in self.seen:
                self.check(source)
                self.seen[source] = self.digests(source)
            if self.seen[source] not in (digest, None):  # what is gone, such as the corpus, cannot be compared
                raise Outdated(
                    f"{os.path.relpath(output)} is out of date: {os.path.relpath(source)} has changed since.\n"
                    "Start from an earlier stage. Without --stage, a run redoes only what is needed."
                )

    def holds_for(self, record: Record) -> bool:
        try:
            self.check_inputs(record, record.folder)
        except Outdated:
            return False
        return True

    def steps_of_other_code(self) -> list[str]:
        return sorted({record.step for record in self.checked.values() if record.code != fingerprint(record.modules)})
