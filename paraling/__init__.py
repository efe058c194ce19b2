"""Paralinguistic speech classification: arrays in, arrays out, and the file formats.

Sub-packages follow the data: formats, corpus, features, speakers, classifiers, evaluation, model. None imports a
later one. Slow libraries (torch, scikit-learn, SciPy, openSMILE) are imported where they are used, so that a
step with nothing to do ends at once.
"""

import os
from typing import TYPE_CHECKING, Literal

from paraling.errors import UserError

if TYPE_CHECKING:
    from paraling.model.predictor import Model

__version__ = "0.2.0.dev0"
__all__ = ["UserError", "load_model"]


def load_model(folder: str | os.PathLike[str], device: Literal["auto", "cpu", "cuda"] = "auto") -> "Model":
    """The model that stage 10 exported to `folder`."""
    from paraling.model.predictor import Model

    return Model(folder, device)
