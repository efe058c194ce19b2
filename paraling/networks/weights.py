"""Some of a checkpoint's tensors. Of a model on the hub, only those are fetched, where the hub allows it."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import msgspec
import numpy as np

from paraling.engine.digests import digest_of
from paraling.errors import UserError
from paraling.networks.cache import cached_folder
from paraling.networks.pretrained import fetch_file, naming_faults, stored_file
from paraling.networks.ranges import NoRanges, fetch_tensors
from paraling.types import Floats

SAFETENSORS, PICKLED, INDEX = "model.safetensors", "pytorch_model.bin", ".index.json"
LAYOUTS = (SAFETENSORS, SAFETENSORS + INDEX, PICKLED, PICKLED + INDEX)

Shapes = Mapping[str, tuple[int, ...]]  # by name


class Index(msgspec.Struct):
    weight_map: dict[str, str]


def _files_of(layout: str, find: Callable[[str], Path | None], names: Collection[str]) -> list[str]:
    """Of a checkpoint in several files, those that hold any of `names`."""
    if not layout.endswith(INDEX):
        return [layout]
    index = find(layout)
    places = msgspec.json.decode(index.read_bytes(), type=Index).weight_map if index else {}
    return sorted({file for name, file in places.items() if name in names})


def _whole_files(find: Callable[[str], Path | None], names: Collection[str]) -> list[Path]:
    for layout in LAYOUTS:
        found = [find(file) for file in _files_of(layout, find, names)]
        if found and all(found):
            return list(filter(None, found))
    return []


def _fetched(model: str, filename: str) -> Path | None:
    from huggingface_hub.errors import LocalEntryNotFoundError

    try:
        return fetch_file(model, filename)
    except LocalEntryNotFoundError:  # the hub is out of reach
        raise
    except FileNotFoundError:
        return None


def _fetch_part(model: str, names: Collection[str], folder: Path) -> None:
    for layout in LAYOUTS[:2]:
        if files := _files_of(layout, partial(_fetched, model), names):
            with suppress(FileNotFoundError):
                return fetch_tensors(model, files, names, folder / SAFETENSORS)
    raise NoRanges


def _files(model: str, parts: Sequence[list[str]], stack: ExitStack) -> list[Path]:
    """Each of `parts` is fetched and cached by itself, so that a download that is cut off is not lost."""
    from tqdm import tqdm

    names = {name for part in parts for name in part}
    if files := _whole_files(partial(stored_file, model), names):
        return files
    if not Path(model).is_dir():
        with suppress(NoRanges):
            folders = (
                cached_folder(f"weights-{digest_of([model, part])}", partial(_fetch_part, model, part))
                for part in tqdm(parts, f"Fetching {model.partition('@')[0]}", delay=2, disable=None, leave=False)
            )
            return [stack.enter_context(folder) / SAFETENSORS for folder in folders]
        if files := _whole_files(partial(_fetched, model), names):
            return files
    raise FileNotFoundError(f"it has no {SAFETENSORS}, nor other weights.")


def _readers(file: Path) -> dict[str, Callable[[], Floats]]:
    if file.suffix != ".safetensors":
        import torch

        tensors = torch.load(file, map_location="cpu", weights_only=True)
        return {name: partial(lambda tensor: tensor.float().numpy(), tensor) for name, tensor in tensors.items()}

    import ml_dtypes  # noqa: F401 (it teaches NumPy bfloat16)
    from safetensors import safe_open

    def read(name: str) -> Floats:
        with safe_open(file, "numpy") as tensors:  # each time, or all that was read would stay in memory
            return tensors.get_tensor(name).astype(np.float32, copy=False)

    with safe_open(file, "numpy") as tensors:
        return {name: partial(read, name) for name in tensors.keys()}  # noqa: SIM118 (it is no dict)


class Tensors(Mapping[str, Floats]):
    """As float32, each read when it is asked for."""

    def __init__(self, model: str, files: list[Path], shapes: Shapes, prefixes: Sequence[str]) -> None:
        self.model, self.shapes = model, shapes
        stored = {name: read for file in files for name, read in _readers(file).items()}
        self.readers = {name: stored[each + name] for each in prefixes for name in shapes if each + name in stored}
        if missing := sorted(shapes.keys() - self.readers.keys()):
            raise UserError(f"{model} lacks weights that this kind of model needs, such as {missing[0]}.")

    def __getitem__(self, name: str) -> Floats:
        tensor = self.readers[name]()
        if tensor.shape != self.shapes[name]:
            raise UserError(f"{self.model}: {name} is {tensor.shape}, and by its config should be {self.shapes[name]}.")
        return tensor

    def __iter__(self) -> Iterator[str]:
        return iter(self.shapes)

    def __len__(self) -> int:
        return len(self.shapes)


@contextmanager
def open_tensors(model: str, parts: Sequence[Shapes], prefixes: Sequence[str]) -> Iterator[Tensors]:
    """`model` is a folder or `name@commit`. In the checkpoint, a tensor's name follows one of `prefixes`."""
    with ExitStack() as stack:
        with naming_faults(model):
            files = _files(model, [[each + name for each in prefixes for name in part] for part in parts], stack)
            tensors = Tensors(model, files, {name: shape for part in parts for name, shape in part.items()}, prefixes)
        yield tensors
