"""openSMILE's ComParE_2016 set: 65 descriptors and their Δ for each frame, and 6373 functionals."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from paraling.features.base import ByProduct, Clip, Extractor, Outputs
from paraling.formats.audio import INT16_SCALE, SAMPLE_RATE
from paraling.types import Floats

SINKS = ("feats", "functionals")
SHORTEST = SAMPLE_RATE // 10  # openSMILE gives nothing for less than its 60 ms pitch window and smoothing


@contextmanager
def _graph() -> Iterator[Any]:
    # The library's own wrapper would run the whole graph once for each feature level.
    from opensmile.core import lib

    configs = Path(lib.__file__).with_name("config")
    options = {
        "source": configs / "shared/standard_external_wave_input.conf.inc",
        "sink": Path(__file__).with_name("compare_sinks.conf"),
        "bufferModeRbConf": configs / "shared/BufferModeRb.conf.inc",
        "frameModeFunctionalsConf": configs / "shared/FrameModeFunctionals.conf.inc",
        "sampleRate": SAMPLE_RATE,
    }
    graph = lib.OpenSMILE()
    graph.initialize(str(configs / "compare/ComParE_2016.conf"), {k: str(v) for k, v in options.items()}, loglevel=0)
    try:
        yield graph
    finally:
        graph.free()


def descriptors_and_functionals(samples: Floats) -> tuple[Floats, Floats]:
    # Clipped, because a sample of +1.0 would wrap around.
    pcm = np.clip(samples * INT16_SCALE, -INT16_SCALE, INT16_SCALE - 1).astype(np.int16)
    pcm = np.pad(pcm, (0, max(0, SHORTEST - len(pcm))))
    rows: dict[str, list[Floats]] = {sink: [] for sink in SINKS}
    with _graph() as graph:
        for sink, collected in rows.items():
            graph.external_sink_set_callback(sink, lambda row, into=collected: into.append(row.copy()))
        graph.external_audio_source_write_data("extsource", pcm.tobytes())
        graph.external_audio_source_set_eoi("extsource")
        graph.run()
    return np.stack(rows["feats"]), rows["functionals"][0]


@cache  # openSMILE takes half a second to list them
def _column_names() -> dict[str, list[str]]:
    with _graph() as graph:
        counts = {sink: graph.external_sink_get_num_elements(sink) for sink in SINKS}
        return {
            sink: [graph.external_sink_get_element_name(sink, index) for index in range(counts[sink])] for sink in SINKS
        }


class Descriptors(Extractor):
    cost = 45
    needs = ("opensmile",)

    def extract(self, clip: Clip) -> Outputs:
        return dict(zip(SINKS, descriptors_and_functionals(clip.samples), strict=True))

    def columns(self) -> dict[str, list[str]]:
        return _column_names()


class Compare(ByProduct):
    frames = "lld"
    output = "functionals"
    voice = "feats"
