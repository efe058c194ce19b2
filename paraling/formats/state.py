"""Fitted state as .npz files of plain arrays, which load without pickle."""

from dataclasses import MISSING, fields, is_dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, get_args, get_origin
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


def rebuild(kind: Any, state: State, prefix: str = "") -> Any:
    """The inverse of `flatten`, guided by type annotations. A field with a default may be absent.

    Of a union's dataclasses, it takes the first that has all the stored fields.
    """
    inner = dict.fromkeys(name.removeprefix(prefix).partition(".")[0] for name in state if name.startswith(prefix))
    if get_origin(kind) is UnionType:
        if not inner and prefix[:-1] not in state:
            return None
        choices = [each for each in get_args(kind) if each is not NoneType]
        fitting = (each for each in choices if is_dataclass(each) and {*inner} <= {own.name for own in fields(each)})
        return rebuild(next(fitting, choices[0]), state, prefix)
    if get_origin(kind) is dict:
        return {key: rebuild(get_args(kind)[1], state, f"{prefix}{key}.") for key in inner}
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(
            **{
                field.name: rebuild(field.type, state, f"{prefix}{field.name}.")
                for field in fields(kind)
                if field.name in inner or field.default is MISSING
            }
        )
    return state[prefix[:-1]].item() if kind in (bool, int, float) else state[prefix[:-1]]
