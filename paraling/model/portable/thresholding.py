"""The `encoder_pt` stream as operators, for one piece of audio."""

import numpy as np

from paraling.networks.graph import DOUBLE, Graph
from paraling.streams.encoder import FRAMES_AVERAGED
from paraling.streams.encoder_pt import THRESHOLDS, EncoderThresholding


def _averaged(graph: Graph, layers: list[str]) -> str:
    channels = graph("Unsqueeze", graph("Transpose", graph("Concat", *layers, axis=1)), [0])
    means = graph("AveragePool", channels, kernel_shape=[FRAMES_AVERAGED], strides=[FRAMES_AVERAGED], ceil_mode=1)
    return graph("Transpose", graph("Squeeze", means, [0]))


def threshold_counts(graph: Graph, stream: EncoderThresholding, layers: list[str]) -> list[tuple[str, list[int]]]:
    """With their shapes: how many posteriors of a class there are, and how many reach each threshold."""
    state = stream.networks
    hidden = graph("Mul", graph("Sub", _averaged(graph, layers), state["mean"]), state["scale"])
    for layer in range(sum(name.startswith("weight") for name in state)):
        hidden = graph("MatMul", graph("Relu", hidden) if layer else hidden, state[f"weight{layer}"])
        hidden, classes = graph("Add", hidden, state[f"bias{layer}"]), state[f"bias{layer}"].shape[-1]
    posteriors = graph("Reshape", graph("Softmax", hidden), [-1, classes, 1])
    reached = graph("Cast", graph("GreaterOrEqual", posteriors, THRESHOLDS.astype(np.float32)), to=DOUBLE)
    return [
        (graph("Cast", graph("Shape", posteriors, end=1), to=DOUBLE), [1]),
        (graph("ReduceSum", reached, [0], keepdims=0), [classes, len(THRESHOLDS)]),
    ]
