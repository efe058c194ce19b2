"""The network's operations as ONNX operators."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from paraling.networks.graph import BOOL, DOUBLE, FLOAT, Graph
from paraling.networks.whisper.interface import padding_names
from paraling.networks.whisper.network import NORM_EPSILON, Sizes
from paraling.networks.whisper.padding import log_shares
from paraling.networks.whisper.quantization import Affine
from paraling.networks.whisper.spectrum import DECADES, HOP, POWER_FLOOR, WINDOW, mel_filters
from paraling.types import Floats

Maps = Callable[[Graph, Sequence[Affine], str], list[str]]  # records linear maps of some frames


def record_spectrum(graph: Graph, samples: str, bands: int) -> str:
    """Time × bands. The Fourier transform is a matrix product, as its length is no power of two."""
    padded = graph("Pad", samples, [WINDOW // 2] * 2, mode="reflect")
    starts = graph("Range", 0, graph("Sub", graph("Size", samples), HOP - 1), HOP)
    windows = graph("Gather", padded, graph("Add", graph("Unsqueeze", starts, [1]), np.arange(WINDOW)))
    basis = np.fft.rfft(np.diag(np.hanning(WINDOW + 1)[:-1]))
    parts = graph("MatMul", windows, np.hstack([basis.real, basis.imag]).astype(np.float32))
    power = graph("MatMul", graph("Mul", parts, parts), np.tile(mel_filters(bands), 2).T)
    # In float32, a logarithm's last bit depends on how the threads divide the work.
    logs = graph("Log", graph("Cast", graph("Max", power, POWER_FLOOR), to=DOUBLE))
    levels = graph("Cast", graph("Div", logs, np.log(10)), to=FLOAT)
    levels = graph("Max", levels, graph("Sub", graph("ReduceMax", levels), float(DECADES)))
    return graph("Div", graph("Add", levels, 4.0), 4.0)


def float_maps(graph: Graph, maps: Sequence[Affine], frames: str) -> list[str]:
    return [graph("Gemm", frames, weights, bias, transB=1) for weights, bias in maps]


class Recorder:
    """For one window that is full."""

    def __init__(self, graph: Graph, weights: Mapping[str, Floats], sizes: Sizes, maps: Maps = float_maps) -> None:
        self.graph, self.weights, self.sizes, self.maps = graph, weights, sizes, maps
        self.head_units = sizes.units // sizes.heads

    def _of(self, name: str) -> Affine:
        weights = self.weights[f"{name}.weight"]
        return weights, self.weights.get(f"{name}.bias", np.zeros(len(weights), np.float32))

    def _attention(self, graph: Graph, *parts: str) -> str:
        batched = (graph("Unsqueeze", part, [0]) for part in parts)
        scale = self.head_units**-0.5
        mixed = graph("com.microsoft.MultiHeadAttention", *batched, num_heads=self.sizes.heads, scale=scale)
        return graph("Squeeze", mixed, [0])

    def convolve(self, name: str, spectrum: str, stride: int) -> str:
        """As a linear map of each three neighbouring frames."""
        graph, (weights, bias) = self.graph, self._of(name)
        padded = graph("Pad", spectrum, [1, 0, 1, 0])
        ranges = (0, -2), (1, -1), (2, np.iinfo(np.int64).max)
        neighbours = graph("Concat", *(graph("Slice", padded, [a], [b], [0], [stride]) for a, b in ranges), axis=1)
        # The first stays in float32: it is cheap, and the spectrum's detail is small beside its range.
        maps = float_maps if stride == 1 else self.maps
        return maps(graph, [(weights.mT.reshape(len(weights), -1), bias)], neighbours)[0]

    def add_positions(self, name: str, spectrum: str) -> str:
        return self.add(spectrum, self.graph("Slice", self._of(name)[0], [0], self.graph("Shape", spectrum, end=1)))

    def add(self, first: str, second: str) -> str:
        return self.graph("Add", first, second)

    def gelu(self, frames: str) -> str:
        return self.graph("Gelu", frames)

    def norm(self, name: str, frames: str) -> str:
        return self.graph("LayerNormalization", frames, *self._of(name), epsilon=NORM_EPSILON)

    def linear(self, names: Sequence[str], frames: str) -> list[str]:
        return self.maps(self.graph, list(map(self._of, names)), frames)

    def attend(self, layer: int, queries: str, keys: str, values: str) -> str:
        """It also gives its inputs out, for the padding to be sampled from."""
        for name, frames in ("queries", queries), ("keys", keys), ("values", values):
            split = self.graph("Reshape", frames, [1, -1, self.sizes.heads, self.head_units])
            heads = self.graph("Transpose", split, perm=[0, 2, 1, 3])
            self.graph.output(name, heads, [1, self.sizes.heads, "frames", self.head_units])
        return self._attention(self.graph, queries, keys, values)


class PieceRecorder(Recorder):
    """For pieces that lie end to end. Each attends to itself and to the padding, which the graph must have by name.

    All else works on one frame at a time, and sums of integers are exact, so in int8 no piece depends on another.
    """

    def __init__(self, graph: Graph, weights: Mapping[str, Floats], sizes: Sizes, maps: Maps, lengths: str) -> None:
        super().__init__(graph, weights, sizes, maps)
        self.lengths = lengths

    def _widened(self, frames: str, value: float) -> str:
        """With one more unit in each head."""
        heads = self.graph("Reshape", frames, [-1, self.head_units])
        return self.graph(
            "Reshape", self.graph("Pad", heads, [0, 0, 0, 1], value), [-1, self.sizes.units + self.sizes.heads]
        )

    def attend(self, layer: int, queries: str, keys: str, values: str) -> str:
        """The quick kernel takes no bias. So the log weights come in by one more unit, which every query has."""
        graph, body, (units, heads) = self.graph, self.graph.inner(), (self.sizes.units, self.sizes.heads)
        padding_keys, padding_values = padding_names(layer)
        joined = self._widened(queries, self.head_units**0.5), self._widened(keys, 0.0), values

        index, going = body.loop_inputs()
        done = body.input(body.new_name("done"), [None, units])
        start, length = body("Shape", done, end=1), body("Gather", self.lengths, index)
        queries, keys, values = (body("Slice", part, start, body("Add", start, length)) for part in joined)
        log_share = body("Gather", log_shares(self.sizes.positions).astype(np.float32), length)
        extra_units = np.tile(np.eye(self.head_units + 1, dtype=np.float32)[-1], heads)
        keys = body("Concat", keys, body("Add", padding_keys, body("Mul", log_share, extra_units)), axis=0)
        mixed = self._attention(body, queries, keys, body("Concat", values, padding_values, axis=0))
        body.output(body.new_name("going"), going, [], BOOL)
        body.output(body.new_name("done"), body("Concat", done, mixed, axis=0), [None, units])
        return graph("Loop", graph("Size", self.lengths), "", np.zeros((0, units), np.float32), body=body.proto)
