"""From a checkpoint to the int8 graphs, and the sample of padding. It needs no torch."""

from collections.abc import Mapping
from pathlib import Path

import onnx
from threadpoolctl import threadpool_limits

from paraling.formats.state import save_state
from paraling.networks.graph import INT64, Graph
from paraling.networks.runtime import open_session
from paraling.networks.whisper.interface import (
    EMBEDDED,
    EMBEDDING_GRAPH,
    JOINED,
    LAYERS_GRAPH,
    LENGTHS,
    PADDING,
    PIECE,
    layer_output,
    padding_names,
)
from paraling.networks.whisper.merging import Merged
from paraling.networks.whisper.network import Sizes, apply_layer, embed, hidden_states
from paraling.networks.whisper.padding import PADDING_KEYS, as_state, sample_layer, silent_spectrum
from paraling.networks.whisper.quantization import int8_maps
from paraling.networks.whisper.recorders import PieceRecorder, Recorder, record_spectrum
from paraling.types import Floats, State


def _sample_padding(weights: Mapping[str, Floats], sizes: Sizes) -> State:
    """In float32, and so a layer at a time, to hold little in memory."""

    def run(graph: Graph, result: str, frames: Floats) -> list[Floats]:
        graph.input(JOINED, frames.shape)
        graph.output("result", result, ["frames", sizes.units])
        return open_session(graph.model().SerializeToString(), threads=1).run(None, {JOINED: frames})

    graph, layers = Graph(), []
    (hidden,) = run(graph, embed(Recorder(graph, weights, sizes), JOINED), silent_spectrum(sizes))
    for index in range(sizes.layers):
        graph = Graph()
        queries, keys, values, hidden = run(graph, apply_layer(Recorder(graph, weights, sizes), index, JOINED), hidden)
        layers.append(sample_layer(queries, keys, values))
    return as_state(layers)


def _embedding(weights: Mapping[str, Floats], sizes: Sizes) -> Graph:
    graph = Graph()
    spectrum = record_spectrum(graph, graph.input(PIECE, ["samples"]), sizes.bands)
    graph.output(EMBEDDED, embed(Recorder(graph, weights, sizes, int8_maps), spectrum), ["frames", sizes.units])
    return graph


def _layers(weights: Mapping[str, Floats], sizes: Sizes) -> Graph:
    graph = Graph()
    for layer in range(sizes.layers):
        keys, values = padding_names(layer)
        graph.input(keys, [PADDING_KEYS, sizes.units + sizes.heads])
        graph.input(values, [PADDING_KEYS, sizes.units])
    recorder = PieceRecorder(graph, Merged(weights), sizes, int8_maps, graph.input(LENGTHS, ["pieces"], INT64))
    joined = graph.input(JOINED, ["frames", sizes.units])
    for layer, frames in enumerate(hidden_states(recorder, joined, sizes.layers)):
        graph.output(layer_output(layer), frames, ["frames", sizes.units])
    return graph


def convert(weights: Mapping[str, Floats], sizes: Sizes, folder: Path) -> None:
    with threadpool_limits(1):  # so that the result is the same whether a job or the user's process comes first
        save_state(folder / PADDING, _sample_padding(weights, sizes))
        onnx.save(_embedding(weights, sizes).model(), folder / EMBEDDING_GRAPH)
        # Weights in a file of their own are mapped into memory, and not parsed.
        layers = _layers(weights, sizes).model()
        onnx.save(
            layers, folder / LAYERS_GRAPH, save_as_external_data=True, location="layers.bin", size_threshold=2**16
        )
