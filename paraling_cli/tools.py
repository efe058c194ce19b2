"""What the small tools in utils/ share."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

from paraling.corpus.data_dir import Tables, write_data_dir
from paraling.engine.tasks import records_in
from paraling.errors import UserError
from paraling.formats.archive import Archive, read_ark
from paraling.formats.tables import read_lines
from paraling.types import Floats

SPECIFIER_HELP = "ark:FILE, ark,t:FILE, scp:FILE, a file's name, or - for an archive on standard input"


def tool_parser(description: str | None) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)


def write_new_data_dir(folder: Path, tables: Tables) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise UserError(f"{folder} is not empty. Name a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    write_data_dir(folder, tables)
    print(f"{folder}: {len(tables['utt2spk'])} utterances, {len(set(tables['utt2spk'].values()))} speakers")


class Specifier:
    """Kaldi's way to name an archive to read. Its commands (`ark:cmd |`) are not run: use the shell's pipe."""

    def __init__(self, text: str) -> None:
        head, _, rest = text.partition(":")
        kinds = {"ark", "scp"} & set(head.split(","))
        self.name = rest if kinds else text
        self.is_scp = "scp" in kinds if kinds else text.endswith(".scp")
        self.path = Path("/dev/stdin" if self.name == "-" else self.name)

    def entries(self, keys: list[str] | None = None) -> Iterator[tuple[str, Floats]]:
        if self.is_scp:
            makers = (record for _, record in records_in(self.path.parent) if self.path.name in record.outputs)
            archive = Archive(self.path, next((record.folder for record in makers), None))
            keys = keys or list(archive)
            yield from zip(keys, archive.select(keys), strict=True)
            return
        waiting = set(keys or [])
        with sys.stdin.buffer if self.name == "-" else self.path.open("rb") as file:
            for key, array in read_ark(file, "standard input" if self.name == "-" else self.name):
                if key in waiting or not keys:
                    waiting.discard(key)
                    yield key, array
        if waiting:
            raise UserError(f"{self.name} has no entry {min(waiting)}.")

    def columns(self, width: int) -> list[str]:
        """The names that the step wrote beside the archive, or else numbers."""
        beside = [self.path.with_suffix(".columns"), self.path.with_name("classes.txt")]
        beside.append(self.path.with_name(self.path.name.partition(".")[0].removesuffix("-global") + ".classes"))
        for file in filter(Path.is_file, beside):
            if len(names := read_lines(file)) == width:
                return names
        return [str(number) for number in range(1, width + 1)]
