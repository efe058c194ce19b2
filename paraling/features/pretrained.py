"""Pretrained models, by their name on the Hugging Face hub or from a folder."""

import os
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from paraling.errors import UserError
from paraling.formats.samples import SAMPLE_RATE


def model_files(model: str) -> list[Path]:
    """What features depend on, if `model` is a folder."""
    return sorted(path for path in Path(model).glob("*") if path.is_file()) if model else []


@contextmanager
def _loading(model: str) -> Iterator[None]:
    import transformers
    from safetensors import SafetensorError

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    # For a model with only .bin weights, transformers would otherwise ask a service to convert it, in public.
    os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "true"
    try:
        yield
    except (SafetensorError, pickle.UnpicklingError, EOFError, RuntimeError) as error:
        raise UserError(
            f"The weights of {model} are cut short, damaged, or only a Git LFS pointer ({_reason(error)}). "
            "Download them again, or run `git lfs pull` in its folder."
        ) from error
    except (OSError, ValueError) as error:
        raise UserError(
            f"Could not load the model {model}: {_reason(error)} Give a hub name or a model's folder."
        ) from error


def _reason(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:300]


def load(loader: Any, model: str, **arguments: Any) -> Any:
    """`model` is a folder, a hub name, or `name@revision`. Its own code is never run."""
    name, _, revision = (model, "", "") if Path(model).is_dir() else model.partition("@")
    with _loading(model):
        return loader.from_pretrained(name, revision=revision or "main", trust_remote_code=False, **arguments)


def load_weights(loader: Any, model: str, unused: tuple[str, ...] = (), **arguments: Any) -> Any:
    """As `load`, but refuses a checkpoint that lacks weights, which transformers would fill at random."""
    network, report = load(loader, model, output_loading_info=True, **arguments)
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith(unused)):
        raise UserError(f"{model} lacks weights that this kind of model needs, such as {missing[0]}.")
    return network.eval().requires_grad_(False)


def load_front_end(model: str) -> Any:
    """A speech model's feature extractor, which must take our audio as it is."""
    from transformers import AutoFeatureExtractor

    front_end = load(AutoFeatureExtractor, model)
    if front_end.sampling_rate != SAMPLE_RATE:
        raise UserError(f"{model} takes audio at {front_end.sampling_rate} Hz. Choose a model for {SAMPLE_RATE} Hz.")
    return front_end


def pinned(model: str) -> str:
    """A hub model's name with the commit that is in the local cache, if it is there."""
    from huggingface_hub import try_to_load_from_cache

    name, _, revision = model.partition("@")
    config = try_to_load_from_cache(name, "config.json", revision=revision or "main")
    return f"{name}@{Path(config).parent.name}" if isinstance(config, str) else model
