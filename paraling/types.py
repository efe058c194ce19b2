"""Names for the arrays and option values that pass between modules."""

from typing import Annotated, Any, Self

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
State = dict[str, NDArray[Any]]  # whatever was fitted, as plain arrays

Natural = Annotated[int, Meta(ge=0)]
Count = Annotated[int, Meta(ge=1)]
Several = Annotated[int, Meta(ge=2)]
Positive = Annotated[float, Meta(gt=0, le=1e12)]
NonNegative = Annotated[float, Meta(ge=0, le=1e12)]
Share = Annotated[float, Meta(ge=0, lt=1)]
PathText = Annotated[str, Meta(description="a path, where it names an existing file")]
ShellWords = Annotated[tuple[str, ...], Meta(min_length=1, description="words, quoted as in a shell")]
NOT_EMPTY = Meta(min_length=1)


class Options(Struct, frozen=True):
    """Settings of one method. A field `a_b` is the option `--a-b`, whose default and help are in conf/."""

    def uses_gpu(self) -> bool:
        return False

    def settled(self) -> Self:
        """With whatever depends on the machine decided."""
        return self
