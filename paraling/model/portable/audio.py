"""What happens to samples before the encoder: `formats.samples` and `frames.silence` as operators."""

import numpy as np

from paraling.formats.samples import INT16_SCALE, LEVEL_SAMPLES, SAMPLE_RATE
from paraling.frames import silence
from paraling.frames.spectral import HOP
from paraling.networks.graph import DOUBLE, FLOAT, INT64, Graph


def _quantile(graph: Graph, values: str, share: float) -> str:
    """As NumPy's, of doubles."""
    count = graph("Shape", values)
    ordered, _ = graph.several(2, "TopK", values, count, largest=0)
    place = graph("Mul", graph("Cast", graph("Sub", count, 1), to=DOUBLE), np.float64(share))
    below, above = (graph("Gather", ordered, graph("Cast", graph(way, place), to=INT64)) for way in ("Floor", "Ceil"))
    return graph("Add", below, graph("Mul", graph("Sub", above, below), graph("Sub", place, graph("Floor", place))))


def without_offset(graph: Graph, samples: str, kept_offset: float) -> str:
    length = graph("Shape", samples)
    width = graph("Min", length, LEVEL_SAMPLES)
    whole = graph("Slice", samples, [0], graph("Sub", length, graph("Mod", length, width)))
    tenths = graph("Reshape", graph("Cast", whole, to=DOUBLE), graph("Concat", [-1], width, axis=0))
    level = _quantile(graph, graph("ReduceMean", tenths, [1], keepdims=0), 0.5)
    steps = graph("Floor", graph("Add", graph("Mul", level, np.float64(INT16_SCALE)), np.float64(0.5)))
    offset = graph("Div", graph("Cast", steps, to=FLOAT), float(INT16_SCALE))
    return graph(
        "Sub", samples, graph("Where", graph("Greater", graph("Abs", offset), float(kept_offset)), offset, 0.0)
    )


def _frame_levels(graph: Graph, samples: str, smoothing: int) -> str:
    lacking = graph("Mod", graph("Neg", graph("Shape", samples)), HOP)
    frames = graph("Reshape", graph("Pad", samples, graph("Concat", [0], lacking, axis=0)), [-1, HOP])
    centred = graph("Sub", frames, graph("ReduceMean", frames, [1]))
    power = graph("Add", graph("ReduceMean", graph("Mul", centred, centred), [1], keepdims=0), 1e-12)
    levels = graph("Cast", graph("Mul", graph("Log", power), float(10 / np.log(10))), to=DOUBLE)
    places = graph("Unsqueeze", graph("Range", 0, graph("Size", levels), 1), [1])
    padded = graph("Pad", levels, [smoothing // 2] * 2, mode="edge")
    return graph("ReduceMean", graph("Gather", padded, graph("Add", places, np.arange(smoothing))), [1], keepdims=0)


def _threshold(graph: Graph, levels: str, and_noise: bool) -> str:
    """The level up to which `trim_silence` takes a frame for quiet."""
    loudest = graph("ReduceMax", levels)
    silent = graph("Sub", loudest, np.float64(silence.TRIM_RANGE))
    if not and_noise:
        return silent
    floor = _quantile(graph, levels, silence.FLOOR_QUANTILE)
    span = graph("Sub", loudest, floor)
    noisy = graph("Add", floor, graph("Min", graph("Div", span, np.float64(2)), np.float64(silence.ABOVE_FLOOR)))
    return graph("Where", graph("Greater", span, np.float64(silence.STEADY_RANGE)), graph("Max", silent, noisy), silent)


def trimmed(graph: Graph, samples: str, and_noise: bool) -> str:
    levels = _frame_levels(graph, samples, 5)
    loud = graph("Squeeze", graph("NonZero", graph("Greater", levels, _threshold(graph, levels, and_noise))), [0])
    start = graph("Max", graph("Sub", graph("ReduceMin", loud), silence.MARGIN_FRAMES), 0)
    end = graph("Add", graph("ReduceMax", loud), 1 + silence.MARGIN_FRAMES)
    return graph("Slice", samples, graph("Mul", start, HOP), graph("Mul", end, HOP))


def _quietest_cut(graph: Graph, samples: str, length: str, longest: int) -> str:
    earliest = graph("Min", graph("Sub", graph("Div", length, 2), SAMPLE_RATE), longest * 2 // 3)
    latest = graph("Min", graph("Sub", length, SAMPLE_RATE), longest)
    earliest, latest = graph("Div", earliest, HOP), graph("Div", latest, HOP)
    levels = _frame_levels(graph, graph("Slice", samples, [0], graph("Mul", latest, HOP)), 21)
    return graph("Mul", graph("Add", earliest, graph("ArgMin", graph("Slice", levels, earliest, latest))), HOP)


def next_piece(graph: Graph, samples: str, longest: int) -> tuple[str, str]:
    """The first that `cut_into_pieces` gives, and the samples after it."""
    length, if_long, if_short = graph("Shape", samples), graph.inner(), graph.inner()
    if_long.output(graph.new_name("cut"), _quietest_cut(if_long, samples, length, longest), [1], INT64)
    if_short.output(graph.new_name("cut"), length, [1], INT64)
    cut = graph("If", graph("Greater", length, longest), then_branch=if_long.proto, else_branch=if_short.proto)
    lacking = graph("Max", graph("Sub", silence.SHORTEST_PIECE, cut), 0)
    piece = graph("Pad", graph("Slice", samples, [0], cut), graph("Concat", [0], lacking, axis=0))
    return piece, graph("Slice", samples, cut, length)
