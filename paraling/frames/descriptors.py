"""openSMILE's ComParE_2016 set: 65 descriptors and their Δ for each frame, and 6373 functionals."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from paraling.formats.decoding import BLOCK_SAMPLES
from paraling.formats.samples import INT16_SCALE, SAMPLE_RATE
from paraling.frames.base import Clip, Extractor, Outputs
from paraling.types import Floats

SINKS = ("feats", "functionals")
DESCRIPTORS = 130
INCLUDES = {
    "source": "shared/standard_external_wave_input.conf.inc",
    "descriptors": "compare/ComParE_2016_core.lld.conf.inc",
    "functionals": "compare/ComParE_2016_core.func.conf.inc",
    "bufferModeConf": "shared/BufferMode.conf.inc",
    "bufferModeRbConf": "shared/BufferModeRb.conf.inc",
    "bufferModeRbLagConf": "shared/BufferModeRbLag.conf.inc",
    "frameModeFunctionalsConf": "shared/FrameModeFunctionals.conf.inc",
}
SHORTEST = SAMPLE_RATE // 10  # openSMILE gives nothing for less than its 60 ms pitch window and smoothing


@contextmanager
def _graph(named: bool = False) -> Iterator[Any]:
    # The library's own wrapper would run the whole graph once for each feature level.
    from opensmile.core import lib

    own = Path(__file__).with_suffix(".conf")
    configs = Path(lib.__file__).with_name("config")
    options = {name: configs / file for name, file in INCLUDES.items()} | {"sampleRate": SAMPLE_RATE, "named": +named}
    graph = lib.OpenSMILE()
    # Not graph.initialize, which takes only ASCII paths.
    graph._smileobj, graph._callbacks = lib.smileapi.smile_new(), []
    words = lib.c_char_p_arr([os.fsencode(str(word)) for pair in options.items() for word in pair])
    result = lib.smileapi.smile_initialize(graph._smileobj, os.fsencode(own), len(options), words, 0, 0, 0, 0)
    graph._check_smile_result(result)
    try:
        yield graph
    finally:
        graph.free()


def descriptors_and_functionals(samples: Floats) -> tuple[Floats, Floats]:
    if len(samples) < SHORTEST:
        samples = np.pad(samples, (0, SHORTEST - len(samples)))
    frames, functionals = bytearray(), bytearray()
    with _graph() as graph:
        for sink, values in zip(SINKS, (frames, functionals), strict=True):
            graph.external_sink_set_callback(sink, values.extend)
        for start in range(0, len(samples), BLOCK_SAMPLES):
            # Clipped, because a sample of +1.0 would wrap around.
            pcm = np.clip(samples[start : start + BLOCK_SAMPLES] * INT16_SCALE, -INT16_SCALE, INT16_SCALE - 1)
            graph.external_audio_source_write_data("extsource", pcm.astype(np.int16).tobytes())
        graph.external_audio_source_set_eoi("extsource")
        graph.run()
    return np.frombuffer(frames, np.float32).reshape(-1, DESCRIPTORS), np.frombuffer(functionals, np.float32)


@cache  # openSMILE is slow to list them
def _column_names() -> dict[str, list[str]]:
    with _graph(named=True) as graph:
        counts = {sink: graph.external_sink_get_num_elements(sink) for sink in SINKS}
        return {
            sink: [graph.external_sink_get_element_name(sink, index) for index in range(counts[sink])] for sink in SINKS
        }


class Descriptors(Extractor):
    cost = 27
    needs = ("opensmile",)
    licence = "Built on openSMILE features, whose licence (audEERING Research License) allows research use only."

    def extract(self, clip: Clip) -> Outputs:
        return dict(zip(SINKS, descriptors_and_functionals(clip.samples), strict=True))

    def columns(self) -> dict[str, list[str]]:
        return _column_names()
