"""Units of work whose outputs appear atomically, with a record of what made them.

The record, `<folder>/.made/<name>.json`, is written last. It holds the settings, and the digests of inputs and
outputs, so a task is current exactly when running it again could change nothing.
"""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from glob import escape
from pathlib import Path
from typing import Any

import msgspec

from paraling import __version__
from paraling.errors import UserError, some_of
from paraling.types import Options
from paraling_cli.backups import back_up
from paraling_cli.conf import flag, spell
from paraling_cli.digests import Digests, file_digest, write_atomically

RECORDS = ".made"


class Record(msgspec.Struct):
    version: str
    options: dict[str, Any]
    details: str
    inputs: list[tuple[str, str]]  # path from the folder, and digest
    outputs: dict[str, str] = {}
    folder: str = ""  # where the outputs were when their scp files were written
    step: str = ""
    seconds: float = 0

    def recipe(self) -> object:
        return self.version, self.options, self.details, [digest for _, digest in self.inputs]


def as_recorded(groups: Iterable[Options]) -> dict[str, Any]:
    """Option values as they come back from a record, so that the two compare equal."""
    values = {name: value for group in groups for name, value in msgspec.structs.asdict(group).items()}
    return msgspec.json.decode(msgspec.json.encode(values))


def read_record(path: Path) -> Record | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Record)
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def records_in(folder: Path) -> Iterator[tuple[Path, Record]]:
    for path in sorted((folder / RECORDS).glob("*.json")):
        if record := read_record(path):
            yield path, record


def discard(record_path: Path) -> None:
    """Delete a record, and the files that it says we made. Any that has been edited since is backed up."""
    folder = record_path.parents[1].absolute()
    if record := read_record(record_path):
        follow_move(record_path, record)
        present = [name for name in record.outputs if (folder / name).is_file()]
        finished = [name for name in present if record.outputs[name]]
        if edited := [
            name for name in finished if file_digest(os.path.join(record.folder, name)) != record.outputs[name]
        ]:
            back_up(folder, edited)
        for name in present:
            (folder / name).unlink()
    record_path.unlink(missing_ok=True)


def _repoint(scp: Path, old_folder: str, new_folder: str) -> None:
    old, new = (os.fsencode(f" {folder}{os.sep}") for folder in (old_folder, new_folder))
    write_atomically(scp, scp.read_bytes().replace(old, new))


def follow_move(path: Path, record: Record) -> None:
    """Kaldi's readers need absolute paths in an scp, so rewrite them once the folder has moved."""
    folder = os.path.abspath(path.parents[1])
    if record.folder != folder:
        for name in record.outputs:
            if name.endswith(".scp"):
                with suppress(FileNotFoundError):
                    _repoint(Path(folder, name), record.folder, folder)
        record.folder = folder
        write_atomically(path, msgspec.json.encode(record))


@dataclass
class Task:
    """`make` writes into an empty folder, whose files then move to `folder`."""

    folder: Path
    name: str
    make: Callable[[Path], None]
    inputs: Sequence[Path | str] = field(default_factory=list)
    options: Sequence[Options] = ()
    details: str = ""  # anything else on which the outputs depend
    weight: float = 1  # cost beside the other tasks of the step
    unused: Collection[str] = ()  # names among `options` on which the outputs do not depend
    team: str = ""  # tasks that share this word go to one job, which can then do their work at once
    within: str = ""  # a sub-folder of `folder` for the outputs, which then holds no record

    @property
    def record_path(self) -> Path:
        return self.folder / RECORDS / f"{self.name}.json"

    def describe(self, digests: Digests) -> Record:
        folder = os.path.abspath(self.folder)
        found = {path: digests(path) for path in map(os.path.abspath, self.inputs)}
        if missing := [path for path, digest in found.items() if digest is None]:
            raise UserError(f"No such file: {some_of(missing)}. If an earlier stage makes it, run that stage first.")
        inputs = [(os.path.relpath(path, folder), digest or "") for path, digest in found.items()]
        options = {name: value for name, value in as_recorded(self.options).items() if name not in self.unused}
        return Record(__version__, options, self.details, inputs)

    def is_current(self, wanted: Record, digests: Digests) -> bool:
        record = read_record(self.record_path)
        if record is None or record.recipe() != wanted.recipe():
            return False
        follow_move(self.record_path, record)
        if record.inputs != wanted.inputs:  # the same content from another place
            record.inputs = wanted.inputs
            write_atomically(self.record_path, msgspec.json.encode(record))
        return all(digests(os.path.join(record.folder, name)) == digest for name, digest in record.outputs.items())

    def execute(self, record: Record) -> None:
        records = Path(os.path.abspath(self.record_path.parent))
        records.mkdir(parents=True, exist_ok=True)
        for leftover in records.glob(f"{escape(self.name)}.*.partial"):  # of a killed run
            shutil.rmtree(leftover, ignore_errors=True)
        with tempfile.TemporaryDirectory(".partial", f"{self.name}.", records) as staging:
            started = time.monotonic()
            Path(staging, self.within).mkdir(parents=True, exist_ok=True)
            self.make(Path(staging, self.within))
            record.step, record.seconds = Path(sys.argv[0]).stem, time.monotonic() - started
            files = {os.path.relpath(path, staging): path for path in Path(staging).rglob("*") if path.is_file()}
            record.folder = str(records.parent)
            discard(self.record_path)
            if foreign := [name for name in files if (self.folder / name).is_file()]:
                back_up(self.folder, foreign)
            # Names the files as ours, and the task as unfinished, in case the run is killed while they move.
            unfinished = msgspec.structs.replace(record, version="", outputs=dict.fromkeys(files, ""))
            write_atomically(self.record_path, msgspec.json.encode(unfinished))
            # An scp moves last, so that it never points to an ark that is not there yet.
            for name in sorted(files, key=lambda name: name.endswith(".scp")):
                if name.endswith(".scp"):
                    _repoint(files[name], staging, record.folder)
                (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                files[name].replace(self.folder / name)
        record.outputs = {name: file_digest(os.path.join(record.folder, name)) for name in sorted(files)}
        write_atomically(self.record_path, msgspec.json.encode(record))


class Lineage:
    """Checks that what earlier steps made still follows from their inputs, however far back.

    Without this, `--stage 7` after a change of folds would score DNNs that have seen the test speakers.
    """

    def __init__(self, digests: Digests) -> None:
        self.digests = digests
        self.makers: dict[str, dict[str, Record]] = {}
        self.checked: dict[int, Record] = {}
        self.options: dict[str, Any] = {}

    def check(self, path: str) -> None:
        folder, name = os.path.split(path)
        if folder not in self.makers:
            self.makers[folder] = {}
            for record_path, made in records_in(Path(folder)):
                follow_move(record_path, made)
                self.makers[folder].update(dict.fromkeys(made.outputs, made))
        record = self.makers[folder].get(name)
        if record is None or id(record) in self.checked:
            return
        self.checked[id(record)] = record
        self.options.update(record.options)
        for relative, digest in record.inputs:
            source = os.path.normpath(os.path.join(folder, relative))
            self.check(source)
            if self.digests(source) not in (
                digest,
                None,
            ):  # what is gone, such as the corpus, cannot be compared
                raise UserError(
                    f"{os.path.relpath(path)} is out of date: {os.path.relpath(source)} has changed since.\n"
                    "Start from an earlier stage. Without --stage, run.sh redoes only what is needed."
                )

    def differences(self, current: dict[str, Any]) -> list[str]:
        """Options with which the inputs were made, where this run has others."""
        made = {name: value for name, value in self.options.items() if current.get(name, value) != value}
        made.pop("folds", None)  # the final fold is fitted after the others were scored
        return [f"{flag(name)}={spell(value)}" for name, value in made.items()]
