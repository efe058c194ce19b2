"""The encoder in int8, run by ONNX Runtime on a processor. It imports neither torch nor transformers."""

from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager
from pathlib import Path

import msgspec
import numpy as np

from paraling.engine.code import fingerprint
from paraling.engine.digests import digest_of
from paraling.formats.samples import SAMPLE_RATE
from paraling.formats.state import load_state
from paraling.networks.cache import DERIVED, cached_folder, version_of
from paraling.networks.runtime import open_session
from paraling.networks.whisper.checkpoint import open_weights
from paraling.networks.whisper.interface import (
    EMBEDDING_GRAPH,
    JOINED,
    LAYERS_GRAPH,
    LENGTHS,
    PADDING,
    PIECE,
    layer_output,
    padding_inputs,
)
from paraling.networks.whisper.network import Sizes
from paraling.networks.whisper.spectrum import LONGEST
from paraling.types import Floats, State


def converted(model: str, sizes: Sizes) -> AbstractContextManager[Path]:
    """The folder of a model's graphs, which are made once for each version of it and of the code."""

    def make(folder: Path) -> None:
        from paraling.networks.whisper.conversion import convert

        with open_weights(model, sizes) as weights:
            convert(weights, sizes, folder)

    code = fingerprint(("paraling.networks.whisper.conversion",))
    return cached_folder(f"{DERIVED}{digest_of([version_of(model), msgspec.to_builtins(sizes), code])}", make)


class IntegerWhisper:
    longest = LONGEST
    batch_samples = 8 * SAMPLE_RATE  # enough to keep the matrix products busy, and few enough for the caches

    def __init__(self, model: str, sizes: Sizes, padding: State | None) -> None:
        self.model, self.sizes, self.shape = model, sizes, (sizes.layers, sizes.units)
        with converted(model, sizes) as folder:
            self.embedding, self.layers = open_session(folder / EMBEDDING_GRAPH), open_session(folder / LAYERS_GRAPH)
            self.padding = padding or load_state(folder / PADDING)
        self.padding_inputs = padding_inputs(self.padding)

    def precomputed(self) -> State:
        return self.padding

    def hidden_states(self, pieces: list[Floats], layers: Collection[int]) -> Iterator[dict[int, Floats]]:
        embedded = [self.embedding.run(None, {PIECE: piece.astype(np.float32)})[0] for piece in pieces]
        lengths = np.array([len(frames) for frames in embedded])
        inputs = {JOINED: np.concatenate(embedded), LENGTHS: lengths, **self.padding_inputs}
        joined = dict(zip(layers, self.layers.run(list(map(layer_output, layers)), inputs), strict=True))
        for end, length in zip(lengths.cumsum(), lengths, strict=True):
            yield {layer: frames[end - length : end] for layer, frames in joined.items()}
