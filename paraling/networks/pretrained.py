"""Pretrained models, by their name on the Hugging Face hub or from a folder."""

import os
import pickle
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from paraling.engine.digests import write_atomically
from paraling.errors import UserError
from paraling.formats.samples import SAMPLE_RATE

# For a model with only .bin weights, transformers would otherwise ask a service to convert it, in public.
CONVERSION = "DISABLE_SAFETENSORS_CONVERSION"


def model_files(model: str) -> list[Path]:
    """What features depend on, if `model` is a folder."""
    return sorted(path for path in Path(model).glob("*") if path.is_file()) if model else []


@contextmanager
def _loading(model: str) -> Iterator[None]:
    import transformers
    from safetensors import SafetensorError

    logging = transformers.logging
    verbosity, bars, conversion = logging.get_verbosity(), logging.is_progress_bar_enabled(), os.environ.get(CONVERSION)
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    os.environ[CONVERSION] = "true"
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
    finally:  # this may be the user's own process
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
        os.environ.pop(CONVERSION)
        os.environ.update({CONVERSION: conversion} if conversion else {})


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


def _commit_of(name: str, revision: str, fetch: bool) -> str | None:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    with suppress(Exception):  # loading the model will say what is wrong
        config = try_to_load_from_cache(name, "config.json", revision=revision)
        if not isinstance(config, str) and fetch:
            config = hf_hub_download(name, "config.json", revision=revision)
        return Path(config).parent.name if isinstance(config, str) else None
    return None


class Pins:
    """The commit of each hub model that an experiment uses. It stays, however the model's branch moves."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.commits = msgspec.json.decode(path.read_bytes(), type=dict[str, str]) if path.is_file() else {}

    def __call__(self, model: str, fetch: bool = True) -> str:
        """`model` as `name@commit`, unless it is a folder or cannot be found."""
        name, _, revision = model.partition("@")
        if not model or Path(model).is_dir() or re.fullmatch("[0-9a-f]{40}", revision):
            return model
        if model not in self.commits and (commit := _commit_of(name, revision or "main", fetch)):
            self.commits[model] = commit
            write_atomically(self.path, msgspec.json.format(msgspec.json.encode(self.commits)))
        return f"{name}@{self.commits[model]}" if model in self.commits else model
