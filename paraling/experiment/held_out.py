"""data/held_out, by which later stages know what each fold of --hold-out tests."""

from collections.abc import Mapping
from pathlib import Path

from paraling.corpus.folds import Partition
from paraling.formats.tables import read_table

HELD_OUT = "held_out"


def held_out_lines(column: str, folds: Mapping[str, Partition]) -> list[str]:
    return [f"column {column}", *(f"{name} {fold.held_out}" for name, fold in folds.items())]


def read_held_out(data: Path) -> tuple[str, dict[str, str]]:
    """The column, and its value by the name of each fold. Both are empty without --hold-out."""
    values = read_table(data / HELD_OUT) if (data / HELD_OUT).is_file() else {}
    return values.pop("column", ""), values
