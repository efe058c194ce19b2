"""The feed-forward half of a whisper-medium layer in int8, in each runtime that could have been chosen."""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from benchmarks.harness import Row, agree, cpu_seconds, in_turn
from paraling.networks.graph import Graph
from paraling.networks.runtime import open_session
from paraling.networks.whisper.quantization import LEVELS, ZERO, Affine, int8_maps, quantize_weights
from paraling.networks.whisper.recorders import Maps, float_maps
from paraling.types import Floats

FRAMES, UNITS, WIDE_UNITS = 384, 1024, 4096
FIXED_STEP = 5 / LEVELS  # suits these random inputs, and no real layer

Run = Callable[[Floats], Floats]


def _graph(maps: Maps, wide: Affine, narrow: Affine) -> bytes:
    graph = Graph()
    (hidden,) = maps(graph, [wide], graph.input("frames", ["time", UNITS]))
    graph.output("result", maps(graph, [narrow], graph("Gelu", hidden))[0], ["time", UNITS])
    return graph.model().SerializeToString()


def _onnx_runtime(maps: Maps, wide: Affine, narrow: Affine) -> Run:
    session = open_session(_graph(maps, wide, narrow))
    return lambda frames: session.run(None, {"frames": frames})[0]


def _openvino(by_frame: bool, wide: Affine, narrow: Affine) -> Run:
    """It finds scales for frames by itself, or takes one fixed scale for a whole tensor."""
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # or importing it would report to Intel
    import openvino

    def maps(graph: Graph, affine: Sequence[Affine], frames: str) -> list[str]:
        ((weights, bias),) = affine
        rounded, scales = quantize_weights(weights)
        if not by_frame:
            frames = graph("DequantizeLinear", graph("QuantizeLinear", frames, FIXED_STEP, ZERO), FIXED_STEP, ZERO)
        return [graph("Add", graph("MatMul", frames, graph("DequantizeLinear", rounded.T, scales, axis=1)), bias)]

    core, settings = openvino.Core(), {"INFERENCE_NUM_THREADS": 1, "ENABLE_CPU_PINNING": False}
    by_frames = {"INFERENCE_PRECISION_HINT": "f32", "DYNAMIC_QUANTIZATION_GROUP_SIZE": UNITS} if by_frame else {}
    compiled = core.compile_model(core.read_model(_graph(maps, wide, narrow)), "CPU", settings | by_frames)
    return lambda frames: compiled(frames)[0]


def _onednn(wide: Affine, narrow: Affine) -> Run:
    """With a scale for each frame, but unlike ours without mixing the units first."""
    import torch

    def linear(weights: Floats, bias: Floats) -> Callable[[torch.Tensor], torch.Tensor]:
        rounded, scales = map(torch.from_numpy, quantize_weights(weights))
        packed = torch.ops.onednn.qlinear_prepack(rounded, [FRAMES, rounded.shape[1]])
        zeros, offsets = torch.zeros(len(scales), dtype=torch.long), torch.from_numpy(bias)

        def apply(frames: torch.Tensor) -> torch.Tensor:
            steps = frames.abs().amax(1, keepdim=True) / LEVELS
            integers = (frames / steps).add_(ZERO + 0.5).to(torch.uint8)
            product = torch.ops.onednn.qlinear_pointwise(
                integers, 1.0, int(ZERO), packed, scales, zeros, None, 1.0, 0, torch.float32, "none", [], ""
            )
            return torch.addcmul(offsets, product, steps)

        return apply

    first, second = linear(*wide), linear(*narrow)
    return lambda frames: second(torch.nn.functional.gelu(first(torch.from_numpy(frames)))).numpy()


def feed_forward_rows() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    wide, narrow = (
        (rng.normal(0, inputs**-0.5, (outputs, inputs)).astype("f"), rng.normal(0, 0.1, outputs).astype("f"))
        for outputs, inputs in ((WIDE_UNITS, UNITS), (UNITS, WIDE_UNITS))
    )
    frames = rng.normal(size=(FRAMES, UNITS)).astype("f")
    runs = {
        "ONNX Runtime, as we use it": _onnx_runtime(int8_maps, wide, narrow),
        "OpenVINO, scales by frame": _openvino(True, wide, narrow),
        "OpenVINO, one fixed scale": _openvino(False, wide, narrow),
        "torch's oneDNN operators": _onednn(wide, narrow),
    }
    expected = _onnx_runtime(float_maps, wide, narrow)(frames)
    seconds = in_turn([partial(cpu_seconds, partial(run, frames)) for run in runs.values()], 25)
    for (name, run), theirs in zip(runs.items(), seconds, strict=True):
        error = np.std(run(frames) - expected) / np.std(expected)
        work = f"100 feed-forward blocks of {FRAMES} frames"
        yield Row(work, name, 100 * seconds[0], 100 * theirs, agree(error < 0.05, f"{error:.1%} from float32"))
