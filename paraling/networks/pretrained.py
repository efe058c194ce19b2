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
CONFIG = "config.json"


def model_files(model: str) -> list[Path]:
    """What features depend on, if `model` is a folder."""
    return sorted(path for path in Path(model).glob("*") if path.is_file()) if model else []


def name_and_revision(model: str) -> tuple[str, str]:
    name, _, revision = (model, "", "") if Path(model).is_dir() else model.partition("@")
    return name, revision or "main"


@contextmanager
def naming_faults(model: str) -> Iterator[None]:
    from safetensors import SafetensorError

    try:
        yield
    except (SafetensorError, pickle.UnpicklingError, EOFError, RuntimeError) as error:
        raise UserError(
            f"The weights of {model} are cut short, damaged, or only a Git LFS pointer ({_reason(error)}). "
            "Download them again, or run `git lfs pull` in its folder."
        ) from error
    except (OSError, ValueError, msgspec.DecodeError) as error:
        raise UserError(
            f"Could not load the model {model}: {_reason(error)} Give a hub name or a model's folder."
        ) from error


@contextmanager
def _loading(model: str) -> Iterator[None]:
    import transformers

    logging = transformers.logging
    verbosity, bars, conversion = logging.get_verbosity(), logging.is_progress_bar_enabled(), os.environ.get(CONVERSION)
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    os.environ[CONVERSION] = "true"
    try:
        with naming_faults(model):
            yield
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
    name, revision = name_and_revision(model)
    with _loading(model):
        return loader.from_pretrained(name, revision=revision, trust_remote_code=False, **arguments)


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
    require_our_rate(model, front_end.sampling_rate)
    return front_end


def require_our_rate(model: str, rate: int) -> None:
    if rate != SAMPLE_RATE:
        raise UserError(f"{model} takes audio at {rate} Hz. Choose a model for {SAMPLE_RATE} Hz.")


def stored_file(model: str, filename: str) -> Path | None:
    """A model's file, if it is in its folder or in the hub's cache."""
    if Path(model).is_dir():
        return Path(model, filename) if Path(model, filename).is_file() else None
    from huggingface_hub.constants import HF_HUB_CACHE

    name, revision = name_and_revision(model)
    # By the cache's documented layout, which spares a prediction the import of the hub's client.
    if (pinned := Path(HF_HUB_CACHE, f"models--{name.replace('/', '--')}", "snapshots", revision, filename)).is_file():
        return pinned
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(name, filename, revision=revision)
    return Path(found) if isinstance(found, str) else None


def fetch_file(model: str, filename: str) -> Path:
    """It raises FileNotFoundError if the model has none of that name, or it is neither cached nor within reach."""
    if found := stored_file(model, filename):
        return found
    if Path(model).is_dir():
        raise FileNotFoundError(f"it has no {filename}.")
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    name, revision = name_and_revision(model)
    try:
        return Path(hf_hub_download(name, filename, revision=revision))
    except RemoteEntryNotFoundError as error:
        raise FileNotFoundError(f"it has no {filename}.") from error


def read_json(model: str, filename: str) -> dict[str, Any]:
    with naming_faults(model):
        return msgspec.json.decode(fetch_file(model, filename).read_bytes(), type=dict[str, Any])


def at_commit(model: str) -> str:
    """A hub model as `name@commit`, so that all its files are of one version."""
    if Path(model).is_dir():
        return model
    with naming_faults(model):
        return f"{name_and_revision(model)[0]}@{fetch_file(model, CONFIG).parent.name}"


def _commit_of(model: str, fetch: bool) -> str | None:
    with suppress(Exception):  # loading the model will say what is wrong
        config = fetch_file(model, CONFIG) if fetch else stored_file(model, CONFIG)
        return config.parent.name if config else None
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
        if model not in self.commits and (commit := _commit_of(model, fetch)):
            self.commits[model] = commit
            write_atomically(self.path, msgspec.json.format(msgspec.json.encode(self.commits)))
        return f"{name}@{self.commits[model]}" if model in self.commits else model
