"""One run at a time writes a folder. The system frees the lock however the run ends."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from paraling.errors import UserError

HELD = "PARALING_HELD"  # in the environment: the folders that a recipe holds for its steps
PATIENCE_SECONDS = 1  # for a run that has just ended


@contextmanager
def holding(*folders: Path) -> Iterator[None]:
    held = os.environ.get(HELD, "").split("\n")
    with ExitStack() as stack:
        for folder in folders:
            if os.path.realpath(folder) not in held:
                (folder / "log").mkdir(parents=True, exist_ok=True)
                _lock(stack.enter_context((folder / "log/lock").open("a")).fileno(), folder)
        yield


def _lock(descriptor: int, folder: Path) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            if time.monotonic() > deadline:
                raise UserError(
                    f"Another run is working in {folder.absolute()}. Wait for it, or use another --work-dir."
                ) from error
            time.sleep(0.02)
