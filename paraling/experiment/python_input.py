"""What Python's callers pass, as the command line would have it."""

import os
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from paraling.conf import find_conf, spell
from paraling.engine.digests import digest_of
from paraling.engine.runner import Runner
from paraling.engine.tasks import Task
from paraling.errors import UserError
from paraling.settings import Settings

QUOTED = ("streams", "rank_order", "positive_class")


def _text(name: str, value: object) -> str:
    if isinstance(value, str | os.PathLike):
        return os.fspath(value)
    if isinstance(value, Iterable):
        words = [_text(name, each) for each in value]
        return shlex.join(words) if name in QUOTED else " ".join(words)
    return spell(value.item() if isinstance(value, np.generic) else value)


def settings_from_python(options: Mapping[str, Any]) -> Settings:
    """`config` is one conf file or several."""
    configs = options.get("config") or []
    paths = [find_conf(Path(each)) for each in ([configs] if isinstance(configs, str | os.PathLike) else configs)]
    texts = {name: _text(name, value) for name, value in options.items() if name != "config" and value is not None}
    return Settings.of(texts, "the call", paths)


def frame_as_csv(frame: Any) -> str:
    """A named index, such as audformat's file, start and end, counts as columns."""
    if not hasattr(frame, "to_csv"):
        raise UserError(f"A corpus is a pandas DataFrame or a path, and not a {type(frame).__name__}.")
    if levels := [name for name in frame.index.names if name is not None and name not in getattr(frame, "columns", ())]:
        frame = frame.reset_index(levels)
    return frame.convert_dtypes().to_csv(index=False, lineterminator="\n")  # so that 3.0 is 3 again


def save_table(text: str, path: Path, runner: Runner) -> None:
    def make(out: Path) -> None:
        (out / path.name).write_text(text, encoding="utf-8")

    runner.run("table", [Task(path.parent, "table", make, details=digest_of(text))], here=True, quiet=True)
