"""A linear map in int8, with a scale for each frame and for each output.

A few units of a frame are far larger than the rest, and would leave the rest few of the 255 levels. So each block
of units is mixed by a Hadamard matrix H, which spreads an outlier over its block, and the weights take over the
inverse: x Wᵀ = (x H) (W H)ᵀ. Unlike factors for each unit, this needs no calibration, and so suits any audio.
"""

from collections.abc import Sequence
from math import gcd

import numpy as np
from numpy.typing import NDArray

from paraling.networks.graph import Graph
from paraling.types import Floats

LEVELS = 127  # on each side of zero
ZERO = np.uint8(128)  # x86 multiplies unsigned inputs by signed weights
BLOCK = 32
SMALLEST_SCALE = 1e-20

Affine = tuple[Floats, Floats]  # weights as outputs × inputs, and biases


def hadamard(size: int) -> Floats:
    """Sylvester's, scaled to be orthogonal. `size` is a power of two."""
    signs = (-1.0) ** np.bitwise_count(np.bitwise_and.outer(np.arange(size), np.arange(size)))
    return (signs / np.sqrt(size)).astype(np.float32)


def quantize_weights(weights: Floats) -> tuple[NDArray[np.int8], Floats]:
    """The integers, and the scale of each output.

    Without VNNI, x86 adds the products of two neighbouring inputs in 16 bits, which saturate. With inputs up to 255
    they cannot if neither weight, nor their sum, exceeds 128. That is finer than the usual cure, weights of 7 bits.
    """
    pairs = weights[:, :-1:2] + weights[:, 1::2]
    scales = np.maximum(np.abs(weights).max(axis=1), np.abs(pairs).max(axis=1)).clip(min=SMALLEST_SCALE) / LEVELS
    return np.rint(weights / scales[:, None]).astype(np.int8), scales


def int8_maps(graph: Graph, maps: Sequence[Affine], frames: str) -> list[str]:
    units = maps[0][0].shape[1]
    mixing = hadamard(block := gcd(units, BLOCK))
    mixed = graph("Reshape", graph("MatMul", graph("Reshape", frames, [-1, block]), mixing), [-1, units])
    highest, lowest = (graph(reduce, mixed, [1], keepdims=0) for reduce in ("ReduceMax", "ReduceMin"))
    steps = graph("Div", graph("Max", highest, graph("Neg", lowest), SMALLEST_SCALE), float(LEVELS))
    integers = graph("QuantizeLinear", mixed, steps, graph("Expand", ZERO, graph("Shape", steps)), axis=0)
    column, outputs = graph("Unsqueeze", steps, [1]), []
    for weights, bias in maps:
        rounded, scales = quantize_weights((weights.reshape(-1, block) @ mixing).reshape(weights.shape))
        product = graph("com.microsoft.MatMulIntegerToFloat", integers, rounded.T, 1.0, scales, ZERO)
        scaled = graph("Mul", product, column)
        outputs.append(graph("Add", scaled, bias) if bias.any() else scaled)
    return outputs
