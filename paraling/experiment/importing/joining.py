"""Chunks joined into long recordings, so that features are pooled over the whole."""

import re
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np

from paraling.corpus.data_dir import AUDIO_TABLES, DataDir, Tables, utterance_tables
from paraling.engine.digests import digest_of
from paraling.engine.runner import Runner
from paraling.engine.tasks import Task
from paraling.errors import UserError, some_of
from paraling.experiment.importing.writing import Provenance, write_corpus
from paraling.experiment.layout import Experiment
from paraling.experiment.options import Scope
from paraling.experiment.shards import audio_files, clips_of, listing
from paraling.experiment.step import Step
from paraling.formats.audio import write_audio
from paraling.formats.cells import natural_order
from paraling.frames.base import Clip

OF_A_CHUNK_ALONE = (*AUDIO_TABLES, "utt2recording", "utt2dur", "utt2checksum", "utt2origin")


def _time_order(clip: Clip) -> tuple[list[tuple[str, int]], float]:
    return natural_order(clip.recording), clip.source.start


def _write_joined(name: str, clips: list[Clip], out: Path) -> None:
    """Any offset stays in, and goes when the whole is read."""
    write_audio(out / f"{name}.wav", np.concatenate([clip.source.decode(kept_offset=np.inf).samples for clip in clips]))


def join_chunks(
    experiment: Experiment, runner: Runner, chunks: DataDir, texts: dict[str, str], origin: Provenance
) -> None:
    data = experiment.data
    of_chunks = chunks.tables()
    clips = sorted(clips_of(of_chunks), key=_time_order)
    groups = defaultdict(list)
    for clip, recording in zip(clips, chunks.column("utt2recording", [clip.key for clip in clips]), strict=True):
        groups[recording].append(clip)
    if unfit := [name for name in groups if not re.fullmatch(r"[^\s/]+", name)]:
        raise UserError(
            f"{chunks.path / 'utt2recording'}: a recording's id has no space or slash, unlike {some_of(unfit)}."
        )
    tables: Tables = {"wav.scp": {name: str((data / "joined" / f"{name}.wav").absolute()) for name in groups}}
    must_agree = [f"utt2{name}" for name in ("spk", "split", "fold", "task", *experiment.targets)]
    for name in sorted(set(utterance_tables(of_chunks)) - set(OF_A_CHUNK_ALONE)):
        value_of = dict(
            zip((clip.key for clip in clips), chunks.column(name, [clip.key for clip in clips]), strict=True)
        )
        values = {recording: [value_of[clip.key] for clip in members] for recording, members in groups.items()}
        mixed = [recording for recording in groups if len(set(values[recording])) > 1]
        if mixed and name in must_agree:
            raise UserError(
                f"{chunks.path / name}: the chunks of one recording must agree, but not those of {some_of(mixed)}."
            )
        if mixed and name != "text":
            runner.say(f"  Left out, as the chunks of a recording differ in it: {name}")
            continue
        # A transcript that every chunk repeats is that of the whole recording.
        tables[name] = {key: parts[0] if len(set(parts)) == 1 else " ".join(parts) for key, parts in values.items()}
    tables |= {name: table for name, table in of_chunks.items() if name.startswith("spk2")}
    tasks = [
        Task(
            data / "joined",
            name,
            partial(_write_joined, name, members),
            sources=audio_files(members),
            details=digest_of(listing(members)),
        )
        for name, members in groups.items()
    ]
    runner.run("joined recordings", tasks)
    write_corpus(runner, data / "all", tables, texts, origin)


def _join(experiment: Experiment, runner: Runner, chunks: Path) -> None:
    tables = [chunks / name for name in DataDir(chunks).table_names()]
    join_chunks(experiment, runner, DataDir(chunks), {}, Provenance(chunks, tables))


JOIN_CHUNKS = Step("join_chunks", _join, "chunks data", [Scope])
