"""What is fetched or derived from a pretrained model. It lies beside the hub's own cache, and may be deleted."""

import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import msgspec

from paraling.engine.digests import Digests, digest_of, file_digest
from paraling.networks.pretrained import model_files

CONTENTS = "contents.json"  # the digest of each other file in a folder
DERIVED = "derived-"  # starts the name of a folder that the next version of the code will make anew
KEPT_SECONDS = 30 * 24 * 3600  # since such a folder's last use


def cache_root() -> Path:
    """huggingface_hub's place for other libraries' files. Its own name for it is fixed when it is first imported."""
    home = os.environ.get("HF_HOME") or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    return Path(os.environ.get("HF_ASSETS_CACHE") or Path(home, "assets"), "paraling").expanduser()


def version_of(model: str) -> str:
    """A hub model, which must be `name@commit`, or the digest of a folder's files."""
    if not Path(model).is_dir():
        return model
    digests = Digests(cache_root() / "digests.json")
    found = {os.fsencode(file.name).hex(): digests(os.path.abspath(file)) for file in model_files(model)}
    with suppress(OSError):  # they are then worked out each time
        cache_root().mkdir(parents=True, exist_ok=True)
        digests.save()
    return digest_of(found)


def _contents(folder: Path) -> dict[str, str]:
    return {file.name: file_digest(str(file)) for file in folder.iterdir() if file.name != CONTENTS}


def _is_intact(folder: Path) -> bool:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode((folder / CONTENTS).read_bytes()) == _contents(folder)
    return False


def _discard_unused() -> None:
    for folder in cache_root().glob(f"{DERIVED}*/"):
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > KEPT_SECONDS:
                shutil.rmtree(folder)


def _fill(folder: Path, make: Callable[[Path], None]) -> None:
    partial = folder.with_name(f"{folder.name}.partial")
    for remains in folder, partial:
        shutil.rmtree(remains, ignore_errors=True)
    partial.mkdir()
    try:
        make(partial)
        (partial / CONTENTS).write_bytes(msgspec.json.encode(_contents(partial)))
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _ensure(folder: Path, make: Callable[[Path], None]) -> bool:
    """False if it is not there, and the cache cannot be written."""
    if _is_intact(folder):
        with suppress(OSError):
            os.utime(folder)
        return True
    from filelock import FileLock

    with ExitStack() as stack:
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(f"{folder}.lock"))
        except OSError:
            return False
        if not os.access(folder.parent, os.W_OK):
            return False
        if not _is_intact(folder):  # or another job made it while this one waited
            _fill(folder, make)
            _discard_unused()
    return True


@contextmanager
def cached_folder(name: str, make: Callable[[Path], None]) -> Iterator[Path]:
    """A folder that `make` has filled, perhaps long ago. If the cache is read-only and lacks it, a temporary one."""
    if _ensure(folder := cache_root() / name, make):
        yield folder
        return
    with tempfile.TemporaryDirectory(prefix="paraling-") as temporary:
        make(Path(temporary))
        yield Path(temporary)
