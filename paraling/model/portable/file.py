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
from paraling.model.portable.encoder import pooled_vector
from paraling.model.predictor import OFFSET_IN_FORMAT_1
from paraling.model.store import DECISION, FUSION, GLOBAL, Manifest, read_manifest
from paraling.model.streams import load_stream
from paraling.networks.graph import FLOAT, Graph
from paraling.streams.encoder import Encoder
from paraling.streams.registry import kind_of


def _whisper_streams(folder: Path, manifest: Manifest, names: list[str]) -> list[Encoder]:
    streams = [load_stream(name, manifest.streams[name], folder, "cpu") for name in names if kind_of(name) is Encoder]
    whispers = [each for each in streams if isinstance(each, Encoder) and each.options.is_whisper()]
    if others := [name for name in names if name not in [each.name for each in whispers]]:
        raise UserError(
            f"{folder} also judges by {some_of(others)}, and only Whisper encoders can be written as ONNX. "
            "Train a model with --streams encoder."
        )
    return whispers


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
    graph, answers = Graph(), []
    kept_offset = OFFSET_IN_FORMAT_1 if manifest.format_version == 1 else 0
    samples = without_offset(graph, graph.input("samples", ["length"]), kept_offset)
    for stream in _whisper_streams(folder, manifest, weighted):
        classifier = StreamClassifier.load(folder / stream.name / "svm.npz")
        answers.append(stream_answer(graph, classifier, pooled_vector(graph, stream, samples)))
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
