"""Corpora of other sizes and shapes, made from RAVDESS. They are for timing: their voices repeat across folds."""

from collections.abc import Callable, Iterator
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soxr
from scipy.signal import lfilter

from paraling.corpus.data_dir import DataDir
from paraling.formats.audio import write_audio
from paraling.formats.samples import SAMPLE_RATE
from paraling.formats.tables import write_csv, write_table
from paraling.types import Floats

TWO_HOURS = 2 * 3600 * SAMPLE_RATE


class Utterance(NamedTuple):
    speaker: str
    label: str
    samples: Floats


def voices(data: DataDir) -> Iterator[Utterance]:
    """The corpus over and over, each time with another speed and microphone for every speaker."""
    sources, speakers, labels = data.sources(), data.table("utt2spk"), data.table("utt2label")
    rng = np.random.default_rng(0)
    for copy in count(1):
        changes = {name: (rng.uniform(0.85, 1.15), rng.normal(0, 0.3, 8)) for name in sorted(set(speakers.values()))}
        for key in data.utterances:
            speed, echoes = changes[speakers[key]]
            samples = soxr.resample(sources[key].read(), speed * SAMPLE_RATE, SAMPLE_RATE)
            samples = lfilter(np.r_[1, echoes] / (1 + np.abs(echoes).sum()), 1, samples)
            noise = rng.normal(0, 1e-4, len(samples))
            yield Utterance(f"{speakers[key]}v{copy}", labels[key], (samples + noise).astype(np.float32))


def _write_files(utterances: Iterator[Utterance], folder: Path) -> Path:
    rows = [["path", "speaker", "label"]]
    for number, (speaker, label, samples) in enumerate(utterances):
        write_audio(folder / f"{number}.flac", samples)
        rows.append([f"{number}.flac", speaker, label])
    write_csv(folder / "labels.csv", rows)
    return folder / "labels.csv"


def _two_hours_of(utterances: Iterator[Utterance]) -> list[Utterance]:
    taken, length = [], 0
    while length < TWO_HOURS:
        taken.append(next(utterances))
        length += len(taken[-1].samples)
    return taken


def small(data: DataDir, folder: Path) -> Path:
    """12 utterances from each of 12 speakers."""
    return _write_files(islice(voices(data), 0, 720, 5), folder)


def ten_times(data: DataDir, folder: Path) -> Path:
    return _write_files(islice(voices(data), 10 * len(data.utterances)), folder)


def clips(data: DataDir, folder: Path) -> Path:
    """40,000 files of one second."""
    seconds = (
        each._replace(samples=each.samples[start : start + SAMPLE_RATE])
        for each in voices(data)
        for start in (SAMPLE_RATE * 3 // 4, SAMPLE_RATE * 3 // 2)
    )
    return _write_files(islice(seconds, 40_000), folder)


def long_utterance(data: DataDir, folder: Path) -> Path:
    """The small corpus, and one utterance of two hours."""
    few = list(islice(voices(data), 0, 720, 5))
    long = few[0]._replace(samples=np.concatenate([each.samples for each in _two_hours_of(voices(data))]))
    return _write_files(iter([long, *few]), folder)


def long_recording(data: DataDir, folder: Path) -> Path:
    """A Kaldi directory whose utterances are all segments of one file of two hours."""
    taken = {f"{each.speaker}-{number:04}": each for number, each in enumerate(_two_hours_of(voices(data)))}
    write_audio(folder / "all.flac", np.concatenate([each.samples for each in taken.values()]))
    edges = np.cumsum([0, *(len(each.samples) for each in taken.values())]) / SAMPLE_RATE
    write_table(folder / "wav.scp", {"all": folder / "all.flac"})
    write_table(folder / "segments", {key: f"all {edges[at]} {edges[at + 1]}" for at, key in enumerate(taken)})
    write_table(folder / "utt2spk", {key: each.speaker for key, each in taken.items()})
    write_table(folder / "utt2label", {key: each.label for key, each in taken.items()})
    return folder


CORPORA: dict[str, Callable[[DataDir, Path], Path]] = {
    make.__name__: make for make in (small, ten_times, clips, long_utterance, long_recording)
}
