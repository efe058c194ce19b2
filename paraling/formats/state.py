"""Fitted state as .npz files of plain arrays, which load without pickle."""

from dataclasses import fields, is_dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from paraling.errors import UserError
from paraling.types import State


def save_state(path: Path, state: State) -> None:
    np.savez(path, allow_pickle=False, **state)


def load_state(path: Path) -> State:
    try:
        with np.load(path, allow_pickle=False) as arrays:
            return dict(arrays)
    except (BadZipFile, EOFError, ValueError) as error:
        raise UserError(f"{path}: damaged, or not a file of plain arrays. Make it again.") from error


def flatten(value: object, prefix: str = "") -> State:
    """Nested dataclasses and dicts of arrays and numbers, as arrays under dotted names. None is left out."""
    if is_dataclass(value) or isinstance(value, dict):
        parts = (
            value if isinstance(value, dict) else {field.name: getattr(value, field.name) for field in fields(value)}
        )
        return {name: array for key, part in parts.items() for name, array in flatten(part, f"{prefix}{key}.").items()}
    return {} if value is None else {prefix[:-1]: np.asarray(value)}
