"""Pretrained models, by their name on the Hugging Face hub or from a folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from paraling.errors import UserError


def model_files(model: str) -> list[Path]:
    """What features depend on, if `model` is a folder."""
    return sorted(path for path in Path(model).glob("*") if path.is_file()) if model else []


@contextmanager
def _loading(model: str) -> Iterator[None]:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError) as error:
        reason = str(error).strip().splitlines()[0]
        raise UserError(f"Could not load the model {model}: {reason} Give a hub name or a model's folder.") from error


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


def pinned(model: str) -> str:
    """A hub model's name with the commit that is in the local cache, if it is there."""
    from huggingface_hub import try_to_load_from_cache

    name, _, revision = model.partition("@")
    config = try_to_load_from_cache(name, "config.json", revision=revision or "main")
    return f"{name}@{Path(config).parent.name}" if isinstance(config, str) else model
