"""A fold's fitted state, gathered into a model's folder."""

import shutil
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from paraling import __version__
from paraling.classifiers.fusion import Fusion
from paraling.compute import NetworkOptions
from paraling.errors import UserError
from paraling.features.base import ByProduct, Extractor, Features, FittedStream
from paraling.features.dnn_options import EnsembleOptions
from paraling.features.pretrained import model_files, pinned
from paraling.formats.state import load_state, rebuild
from paraling.formats.tables import read_lines
from paraling.model.store import FORMAT_VERSION, INSIDE, Manifest, StreamEntry, write_manifest
from paraling.speakers.conditions import ConditionFinder
from paraling.speakers.finder import SpeakerFinder
from paraling_cli.expectation import expected_score
from paraling_cli.extraction import PRECOMPUTED
from paraling_cli.layout import FUSION, GLOBAL, Fold, Layout, needs_speakers, uses_dnn
from paraling_cli.options import path_options
from paraling_cli.systems import SystemFiles

OPENSMILE_LIMIT = "Built on openSMILE features, whose licence (audEERING Research License) allows research use only."
CORPUS_LIMIT = "The licence of the training corpus applies, and the model holds statistics of its recordings."


def finder_files(layout: Layout, fold: Fold) -> list[Path]:
    paths = [layout.speakers(fold).path / name for name in ("finder.npz", "conditions.npz")]
    return [path for path in paths if path.is_file()] if needs_speakers(layout.step.settings) else []


def _portable_options(stream: Features, folder: Path, out: Path) -> dict[str, Any]:
    """A hub model is pinned to its revision. A model from a folder is copied, as its path would not travel."""
    values = msgspec.to_builtins(stream.options)
    for name in sorted(path_options([stream.options_type])):
        if Path(values[name]).is_dir() and values[name]:
            files = [
                file
                for file in model_files(values[name])
                if file.suffix in (".json", ".txt", ".safetensors", ".npz", ".model")
            ]
            if not any(file.suffix in (".safetensors", ".npz") for file in files):
                raise UserError(
                    f"{values[name]} has no safetensors weights, and a model holds no pickle. Save it anew."
                )
            (folder / name).mkdir()
            for file in files:
                shutil.copyfile(file, folder / name / file.name)
            values[name] = INSIDE + (folder / name).relative_to(out).as_posix()
        elif values[name]:
            values[name] = pinned(values[name])
    return values


def pack(layout: Layout, target: str, fold: Fold, out: Path) -> None:
    systems, train = layout.systems(target, fold), fold.train.training_set(target)
    fused = list(SystemFiles(systems, FUSION).summary().weights)
    needed = set()
    for name in FUSION, FUSION + GLOBAL:
        weights = rebuild(Fusion, load_state(shutil.copyfile(systems / f"{name}.npz", out / f"{name}.npz"))).weights
        needed |= set(np.array(fused)[weights > 0].tolist())
    weighted = set(needed)
    for path in finder_files(layout, fold):
        state = load_state(shutil.copyfile(path, out / path.name))
        needed |= set(
            rebuild(SpeakerFinder, state).whitenings if path.stem == "finder" else rebuild(ConditionFinder, state).views
        )

    entries, dnn, frames, licences = {}, {}, set(), [CORPUS_LIMIT]
    for name in (name for name in layout.streams if name in needed):
        stream = layout.streams[name]
        (out / name).mkdir()
        if name in fused:  # otherwise it only helps to find speakers
            shutil.copyfile(systems / f"{name}.npz", out / name / "svm.npz")
        options = _portable_options(stream, out / name, out)
        entries[name] = StreamEntry(options, [part or "all" for part in layout.parts(stream)])
        licences += [
            f"{name} uses {options[key]}, under that model's licence." for key in options if key.endswith("_model")
        ]
        if uses_dnn(stream):
            ensemble = layout.step.settings[EnsembleOptions]
            dnn = {
                "frames": ensemble.dnn_frames,
                "pairs": ensemble.pairs,
                "precision": layout.step.settings[NetworkOptions].precision,
            }
            (out / "dnn").mkdir(exist_ok=True)
            for file in (f"pair{pair}.npz" for pair in range(1, ensemble.pairs + 1)):
                shutil.copyfile(layout.dnn(target, fold) / "nets" / file, out / "dnn" / file)
        elif isinstance(stream, FittedStream):
            size = SystemFiles(systems, name).summary().chosen[0].size
            shutil.copyfile(
                layout.vectors(name, target, fold, "")[size].with_name("model.npz"), out / name / "features.npz"
            )
        elif isinstance(stream, Extractor) and stream.precomputes:
            shutil.copyfile(
                layout.step.require(layout.features(name).with_name(PRECOMPUTED)), out / name / "features.npz"
            )
        if isinstance(stream, FittedStream | ByProduct):
            frames.add(dnn["frames"] if uses_dnn(stream) else stream.frames)
    if "lld" in frames:
        licences.append(OPENSMILE_LIMIT)
    manifest = Manifest(
        format_version=FORMAT_VERSION,
        written_by=f"paraling {__version__}",
        target=target,
        task=fold.task,
        classes=train.classes,
        trained_on={"utterances": len(train.utterances), "speakers": int(train.speakers.max()) + 1},
        expected={system: expected_score(layout, target, fold, system) for system in (FUSION, FUSION + GLOBAL)},
        licences=licences,
        streams=entries,
        fused=fused,
        dnn=dnn,
        caveats=read_lines(layout.step.args.data / "caveats.txt"),
        needs_transcripts=any(
            layout.is_transcribed(layout.streams[name], fold) and not layout.recognizes(layout.streams[name], fold)
            for name in weighted
        ),
    )
    write_manifest(out, manifest)
