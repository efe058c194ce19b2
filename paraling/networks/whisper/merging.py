"""The weights with the idle feed-forward units merged.

Training left many units weak, and all but copies of one another: about half in whisper-medium's lower layers. Units
with the same input weights do what one does that has the sum of their output weights. The weights alone tell which
they are, so this needs no audio.
"""

import re
from collections.abc import Iterator, Mapping
from math import ceil

import numpy as np

from paraling.networks.whisper.quantization import BLOCK
from paraling.types import Floats, Ints

IDLE_SHARE = 0.2  # of a strong unit's influence; in whisper-medium most idle ones have 0.05, and the others over 0.5
STRONG_QUANTILE = 0.9
LEAST_COSINE = 0.8  # between an idle unit's input weights and the mean of the weak units'
GROUP = 16  # units that become one; more would magnify its rounding error


def _idle_groups(inputs: Floats, biases: Floats, outputs: Floats) -> list[Ints]:
    """The weights have a row for each unit. The groups save a whole number of blocks."""
    lengths = np.linalg.norm(inputs, axis=1)
    influence = lengths * np.linalg.norm(outputs, axis=1)
    weak = np.flatnonzero(influence < IDLE_SHARE * np.quantile(influence, STRONG_QUANTILE))
    common = inputs[weak].sum(axis=0)
    idle = weak[inputs[weak] @ common > LEAST_COSINE * lengths[weak] * np.linalg.norm(common)]
    saved = (len(idle) - ceil(len(idle) / GROUP)) // BLOCK * BLOCK
    return np.array_split(idle[np.argsort(biases[idle], kind="stable")], len(idle) - saved) if saved else []


def _merged_layer(weights: Mapping[str, Floats], layer: str) -> dict[str, Floats]:
    gain, shift = (weights[f"{layer}.final_layer_norm.{part}"] for part in ("weight", "bias"))
    inputs, biases = (weights[f"{layer}.fc1.{part}"] for part in ("weight", "bias"))
    outputs = weights[f"{layer}.fc2.weight"].T
    groups = _idle_groups(inputs * gain, biases + inputs @ shift, outputs)
    kept = np.ones(len(biases), dtype=bool)
    inputs, biases, outputs = inputs.copy(), biases.copy(), outputs.copy()
    for group in groups:  # each takes its first unit's place, which spreads their larger weights over the blocks
        inputs[group[0]], biases[group[0]] = inputs[group].mean(axis=0), biases[group].mean()
        outputs[group[0]] = outputs[group].sum(axis=0)
        kept[group[1:]] = False
    return {"fc1.weight": inputs[kept], "fc1.bias": biases[kept], "fc2.weight": outputs[kept].T.copy()}


class Merged(Mapping[str, Floats]):
    """It holds one layer at a time."""

    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self.weights = weights
        self.layers: dict[str, dict[str, Floats]] = {}

    def __getitem__(self, name: str) -> Floats:
        if not (match := re.fullmatch(r"(layers\.\d+)\.(fc1\.weight|fc1\.bias|fc2\.weight)", name)):
            return self.weights[name]
        layer, part = match.groups()
        if layer not in self.layers:
            self.layers = {layer: _merged_layer(self.weights, layer)}
        return self.layers[layer][part]

    def __iter__(self) -> Iterator[str]:
        return iter(self.weights)

    def __len__(self) -> int:
        return len(self.weights)
