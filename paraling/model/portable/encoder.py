"""The `encoder` stream as operators, from samples to its vector and that of `encoder_pt`."""

import numpy as np
from threadpoolctl import threadpool_limits

from paraling.model.portable.audio import next_piece, trimmed
from paraling.model.portable.thresholding import threshold_counts
from paraling.networks.graph import BOOL, DOUBLE, FLOAT, Graph
from paraling.networks.pretrained import CONFIG, at_commit, read_json
from paraling.networks.whisper.checkpoint import open_weights, read_sizes
from paraling.networks.whisper.interface import padding_inputs
from paraling.networks.whisper.merging import Merged
from paraling.networks.whisper.network import embed, hidden_states
from paraling.networks.whisper.quantization import int8_maps
from paraling.networks.whisper.recorders import PieceRecorder, Recorder, float_maps, record_spectrum
from paraling.networks.whisper.spectrum import LONGEST
from paraling.streams.encoder import Encoder
from paraling.streams.encoder_pt import EncoderThresholding


def _layers(graph: Graph, stream: Encoder, piece: str) -> list[str]:
    """The frames of each. ONNX Runtime has no bfloat16 for processors, so that becomes float32."""
    model = at_commit(stream.options.encoder_model)
    sizes = read_sizes(model, read_json(model, CONFIG), stream.network.shape[0])
    for name, array in padding_inputs(stream.precomputed()).items():
        graph.constant(array, name)
    with open_weights(model, sizes) as stored, threadpool_limits(1):
        weights, maps = (Merged(stored), int8_maps) if stream.options.precision == "int8" else (stored, float_maps)
        embedded = embed(Recorder(graph, weights, sizes, maps), record_spectrum(graph, piece, sizes.bands))
        recorder = PieceRecorder(graph, weights, sizes, maps, graph("Shape", embedded, end=1))
        return list(hidden_states(recorder, embedded, sizes.layers))


def _flat(graph: Graph, values: str) -> str:
    return graph("Cast", graph("Reshape", values, [-1]), to=FLOAT)


def pooled_vectors(
    graph: Graph, stream: Encoder, thresholding: EncoderThresholding | None, samples: str
) -> dict[str, str]:
    """By stream. A loop takes one piece at a time, and adds its frames' count, sums and sums of squares."""
    body, shape = graph.inner(), [len(stream.pooled_layers), 1, stream.network.shape[1]]
    body.loop_inputs()
    piece, rest = next_piece(body, body.input(body.new_name("rest"), [None]), LONGEST)
    layers = _layers(body, stream, piece)
    kept = body("Concat", *(body("Unsqueeze", layers[layer], [0]) for layer in stream.pooled_layers), axis=0)
    frames = body("Cast", kept, to=DOUBLE)
    added = [
        (body("Cast", body("Shape", layers[0], end=1), to=DOUBLE), [1]),
        (body("ReduceSum", frames, [1]), shape),
        (body("ReduceSumSquare", frames, [1]), shape),
    ]
    if thresholding:
        added += threshold_counts(body, thresholding, [layers[layer] for layer in stream.frame_layers])
    body.output(body.new_name("going"), body("Greater", body("Size", rest), 0), [], BOOL)
    body.output(body.new_name("rest"), rest, [None])
    for more, size in added:
        before = body.input(body.new_name("sum"), size, DOUBLE)
        body.output(body.new_name("sum"), body("Add", before, more), size, DOUBLE)

    audio = trimmed(graph, samples, stream.options.encoder_trim_noise) if stream.options.encoder_trim else samples
    zeros = (np.zeros(size) for _, size in added)
    _, count, first, second, *counts = graph.several(1 + len(added), "Loop", "", True, audio, *zeros, body=body.proto)
    mean = graph("Div", first, count)
    variance = graph("Max", graph("Sub", graph("Div", second, count), graph("Mul", mean, mean)), np.float64(0))
    vectors = {stream.name: _flat(graph, graph("Concat", mean, graph("Sqrt", variance), axis=1))}
    if thresholding:
        posteriors, reached = counts
        vectors[thresholding.name] = _flat(graph, graph("Div", reached, posteriors))
    return vectors
