"""Nothing of the user's is lost: what would be replaced is copied to .backup/ beside it, and named."""

import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from paraling.errors import UserError, some_of

BACKUPS = ".backup"


def back_up(folder: Path, names: list[str]) -> Path:
    """Copies files that we did not make, or that the user has edited, before they are replaced."""
    (folder / BACKUPS).mkdir(exist_ok=True)
    backup = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=folder / BACKUPS))
    for name in names:
        (backup / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(folder / name, backup / name)
    return backup


@contextmanager
def naming_backups(folders: Iterable[Path]) -> Iterator[None]:
    """Says what was backed up in `folders` meanwhile, even by jobs, whose own output goes to logs."""
    places = {folder / BACKUPS for folder in folders}
    before = {backup for place in places for backup in place.glob("*")}
    try:
        yield
    finally:
        for backup in sorted({backup for place in places for backup in place.glob("*")} - before):
            names = sorted(file.relative_to(backup) for file in backup.rglob("*") if file.is_file())
            print(f"  There is a copy of your {some_of(names)} in {backup.absolute()}", file=sys.stderr, flush=True)


def check_output(path: Path, suffix: str, inputs: Iterable[Path] = ()) -> None:
    """Refuses, before any work, a file to write that is surely a slip: an input, or a file of another kind."""
    if not path.parent.is_dir():
        raise UserError(f"{path} cannot be written: there is no folder {path.parent}.")
    is_input = path.exists() and any(each.exists() and path.samefile(each) for each in inputs)
    if is_input or (path.exists() and not (path.is_file() and path.suffix.lower() == suffix.lower())):
        raise UserError(f"{path} exists, and would be overwritten. Name a new {suffix} file to write.")


def write_output(path: Path, write: Callable[[Path], None]) -> None:
    """Has `write` make the file elsewhere, and backs up a different one that is in its place."""
    with tempfile.TemporaryDirectory(".partial", dir=path.parent) as staging, naming_backups([path.parent]):
        write(made := Path(staging, path.name))
        if path.exists() and path.read_bytes() != made.read_bytes():
            back_up(path.parent, [path.name])
        made.replace(path)
