import os
import sys
from collections.abc import Iterable
from typing import NamedTuple


class UserError(Exception):
    """A fault in the user's files or options. Its message says where, what, and what to do."""


class Problem(NamedTuple):
    """One of several faults that are reported together."""

    where: str
    what: str
    advice: str = ""
    droppable: bool = True  # whether leaving its row out settles it


def report(problems: Iterable[Problem], most: int | None = None) -> list[str]:
    """A line for each problem, or for `most` of each kind, and then each piece of advice once."""
    by_advice: dict[str, list[str]] = {}
    for problem in dict.fromkeys(problems):
        by_advice.setdefault(problem.advice, []).append(f"{problem.where}: {problem.what.rstrip('.')}.")
    lines = []
    for advice, found in by_advice.items():
        shown = found[:most]
        lines += shown + [f"... and {len(found) - len(shown)} more."] * (found != shown) + [advice] * bool(advice)
    return lines


def some_of(items: Iterable[object], most: int = 5, separator: str = ", ") -> str:
    """A list for a message: the first few items, and how many more there are."""
    names = [str(item) for item in items]
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return separator.join(names[:most]) + rest


def explain(error: BaseException) -> str | None:
    """The message for a failure that is no fault in the code, and otherwise None."""
    if isinstance(error, MemoryError):
        return "Out of memory. Fewer jobs (--nj) need less."
    if "torch" in sys.modules and isinstance(error, sys.modules["torch"].OutOfMemoryError):
        return "The GPU's memory is full. Give --nj 1, a smaller model or --dnn-together, or --device cpu."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename or os.getcwd()}: {error.strerror}."
    return str(error) if isinstance(error, UserError | OSError) else None
