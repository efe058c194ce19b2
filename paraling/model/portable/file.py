"""The ONNX file, from an utterance's samples to the answer for it judged alone."""

import os
from pathlib import Path

import msgspec
import onnx
from google.protobuf.message import EncodeError

from paraling.engine.backups import check_output, write_output
from paraling.errors import UserError, some_of
from paraling.formats.samples import SAMPLE_RATE
from paraling.learners.fusion import load_fusion
from paraling.model.classifier import StreamClassifier
from paraling.model.decision import Decision
from paraling.model.portable.audio import without_offset
from paraling.model.portable.classifier import fused_answer, stream_answer
from paraling.model.portable.encoder import pooled_vectors
from paraling.model.predictor import OFFSET_IN_FORMAT_1
from paraling.model.store import DECISION, FUSION, GLOBAL, Manifest, read_manifest
from paraling.model.streams import load_stream
from paraling.networks.graph import FLOAT, Graph
from paraling.streams.encoder import Encoder
from paraling.streams.encoder_pt import EncoderThresholding
from paraling.streams.registry import kind_of


def _vectors(graph: Graph, folder: Path, manifest: Manifest, weighted: list[str], samples: str) -> dict[str, str]:
    """By stream, and perhaps also of one that has no weight."""
    needed = dict.fromkeys(other for name in weighted for other in (*kind_of(name).relies_on, name))
    streams = [
        load_stream(name, manifest.streams[name], folder, "cpu")
        for name in needed
        if kind_of(name) in (Encoder, EncoderThresholding)
    ]
    whispers = [each for each in streams if isinstance(each, Encoder) and each.options.is_whisper()]
    readers = {each.relies_on[0]: each for each in streams if isinstance(each, EncoderThresholding)}
    if others := needed.keys() - {each.name for each in (*whispers, *readers.values())}:
        raise UserError(
            f"{folder} also judges by {some_of(sorted(others))}, and only Whisper encoders can be written as ONNX. "
            "Train a model with the default streams, or with --streams encoder."
        )
    by_encoder = (pooled_vectors(graph, each, readers.get(each.name), samples) for each in whispers)
    return {name: vector for vectors in by_encoder for name, vector in vectors.items()}


def _metadata(folder: Path, manifest: Manifest) -> dict[str, str]:
    """Each value is JSON."""
    values = {"target": manifest.target, "kind": manifest.kind, "classes": manifest.classes, "sample_rate": SAMPLE_RATE}
    values["licences"] = manifest.licences
    if cutoff := Decision.load(folder / f"{FUSION}{GLOBAL}{DECISION}").cutoff:
        values |= {"positive_class": manifest.classes[cutoff.positive], "threshold": cutoff.threshold}
    return {name: msgspec.json.encode(value).decode() for name, value in values.items()}


def _record(folder: Path) -> onnx.ModelProto:
    manifest = read_manifest(folder)
    fusion = load_fusion(folder / f"{FUSION}{GLOBAL}.npz")
    weighted = [name for name, weight in zip(manifest.fused, fusion.weights, strict=True) if weight]
    graph = Graph()
    kept_offset = OFFSET_IN_FORMAT_1 if manifest.format_version == 1 else 0
    samples = without_offset(graph, graph.input("samples", ["length"]), kept_offset)
    vectors = _vectors(graph, folder, manifest, weighted, samples)
    answers = [
        stream_answer(graph, StreamClassifier.load(folder / name / "svm.npz"), vectors[name]) for name in weighted
    ]
    answer = graph("Cast", fused_answer(graph, fusion, answers), to=FLOAT)
    if manifest.kind == "class":
        graph.output("probabilities", answer, [len(manifest.classes)])
    else:
        graph.output("estimate", graph("Gather", answer, 0), [])
        graph.output("interval", graph("Gather", answer, [1, 2]), [2])
    return graph.model(_metadata(folder, manifest))


def export_onnx(model: str | os.PathLike[str], out: str | os.PathLike[str]) -> None:
    """Writes the model in the folder `model` as one file, which ONNX Runtime runs without paraling.

    Its input `samples` is mono audio at 16 kHz, as float32 from −1 to 1. It gives `probabilities`, in the order of
    the metadata's `classes`; or for a number or a rank, its `estimate` and `interval`.
    """
    check_output(Path(out), ".onnx")
    try:
        content = _record(Path(model).absolute()).SerializeToString()
    except EncodeError as error:
        raise UserError(f"{model} exceeds the 2 GB of an ONNX file. Train it with --precision int8.") from error

    def write(path: Path) -> None:
        path.write_bytes(content)

    write_output(Path(out), write)
