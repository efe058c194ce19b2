"""The files of a converted encoder, and the inputs and outputs of its graphs."""

import numpy as np

from paraling.types import Floats, State

EMBEDDING_GRAPH, LAYERS_GRAPH, PADDING = "embedding.onnx", "layers.onnx", "padding.npz"
PIECE, EMBEDDED = "piece", "embedded"  # the embedding's input and output
JOINED, LENGTHS = "joined", "lengths"  # the layers' inputs: pieces end to end, and the number of frames of each


def layer_output(layer: int) -> str:
    return f"layer{layer}"


def padding_names(layer: int) -> tuple[str, str]:
    """The padding is an input too, as an exported model brings the sample of it that it was trained with."""
    return f"padding_keys{layer}", f"padding_values{layer}"


def padding_inputs(padding: State) -> State:
    """As frames. In each head, a key has its log weight as one more unit."""

    def as_frames(heads: Floats) -> Floats:
        return np.hstack(list(heads[0]))

    inputs: State = {}
    keys = np.concatenate([padding["keys"], padding["log_weights"].mT], axis=-1)
    for layer, parts in enumerate(zip(keys, padding["values"], strict=True)):
        inputs |= zip(padding_names(layer), map(as_frames, parts), strict=True)
    return inputs
