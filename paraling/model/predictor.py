"""An exported model, ready for new audio."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import Any, Literal, TypeVar

import numpy as np

from paraling.corpus.data_dir import number_by_appearance
from paraling.errors import UserError
from paraling.formats.audio import Audio, AudioSource, read_audio
from paraling.formats.samples import SAMPLE_RATE
from paraling.frames.base import Clip, batches
from paraling.learners.fusion import Fusion, load_fusion
from paraling.model.classifier import StreamClassifier
from paraling.model.decision import Cutoff, Decision, PersonRule, at_prevalence, decide, mean_by_person
from paraling.model.store import DECISION, FUSION, GLOBAL, read_manifest
from paraling.model.streams import Reader, load_stream, views_of
from paraling.settings import options_of
from paraling.speakers.glr import sufficient_statistics
from paraling.speakers.model import SpeakerModel
from paraling.speakers.voices import Voices
from paraling.streams.base import Source, Stream
from paraling.targets.kinds import KINDS
from paraling.targets.options import DecisionOptions, positive_place
from paraling.types import Floats

BATCH = 32
SHORTEST_WINDOW = 0.1
OFFSET_IN_FORMAT_1 = 0.01  # those models learnt from audio with its small offsets left in
NO_TRANSCRIPTS = """This model learnt from supplied transcripts, and its score holds only with them.
Give them with --transcripts, or as `text` in Python. A model exported with the defaults makes its own."""


@dataclass(frozen=True)
class Prediction:
    label: str  # the class, the rank or the number, as text
    probabilities: dict[str, float]  # by class; without a prevalence, they assume that all are equally common
    _: KW_ONLY
    value: str | float  # the same as `label`, but a number is a number
    interval: tuple[Any, Any] | None  # that holds the true number or rank, as often as --interval-coverage said
    by_speaker: float = 0  # from 0 to 1, how far it was standardised by its speaker
    task: str = ""  # of the model that made it
    answer: tuple[float, ...] = field(repr=False)  # as the fusion gave it


@dataclass(frozen=True)
class Window(Prediction):
    start: float  # seconds
    end: float


Answer = TypeVar("Answer", bound=Prediction)


class Model:
    """Audio is a file's path or bytes, an open file, or an array, tensor or list of samples with its `rate` in Hz.

    A fault in the model or the audio raises `paraling.UserError`, and a file that cannot be opened `OSError`.
    """

    def __init__(self, folder: str | os.PathLike[str], device: Literal["auto", "cpu", "cuda"] = "auto") -> None:
        self.folder = Path(folder).absolute()
        self.manifest = read_manifest(self.folder)
        self.classes: list[str] = self.manifest.classes
        self._device = device
        self.target = KINDS[self.manifest.kind](self.classes)
        self._streams: dict[str, Stream] = {}
        self._classifiers = {
            name: StreamClassifier.load(self.folder / name / "svm.npz")
            for name in self.manifest.streams
            if name in self.manifest.fused
        }
        self._alone, self._by_speaker = (load_fusion(self.folder / f"{name}.npz") for name in (FUSION + GLOBAL, FUSION))
        self._decision, self._decision_by_speaker = (
            Decision.load(self.folder / f"{name}{DECISION}") for name in (FUSION + GLOBAL, FUSION)
        )
        self._load(self._weighted(self._alone))  # loading takes most memory, so it comes before any audio

    def clip_of(
        self, audio: Audio, rate: float | None = None, text: str | None = None, channel: int | None = None
    ) -> Clip:
        """Reads the audio at once, so that a fault in it is raised here."""
        clip = Clip("", AudioSource(""), text)
        clip.samples = read_audio(audio, rate, channel, OFFSET_IN_FORMAT_1 if self.manifest.format_version == 1 else 0)
        return clip

    def predict(
        self, audio: Audio, rate: float | None = None, text: str | None = None, prevalence: float | None = None
    ) -> Prediction:
        """One recording, judged alone. `text` is its transcript, for a model that reads one."""
        return self.at_prevalence(next(self.judge_alone([self.clip_of(audio, rate, text)])), prevalence)

    def predict_person(
        self,
        audios: Iterable[Audio],
        rate: float | None = None,
        texts: Sequence[str] | None = None,
        prevalence: float | None = None,
    ) -> Prediction:
        """One answer for all of a person's recordings, from a model of a target of persons."""
        self.person_rule()
        return self.combine(self.predict_many(audios, rate, texts=texts), prevalence)

    def person_rule(self, tasks: int = 1) -> PersonRule:
        if not self._decision.person:
            raise UserError(
                f"This model has no answer for a person: its training speakers had more than one {self.manifest.target}"
                ", or it is of format 1."
            )
        if not (rule := self._decision.across_tasks if tasks > 1 else self._decision.person):
            raise UserError(
                "The models of these tasks cannot be combined: their labels differ, or they are one fold's."
            )
        return rule

    def combine(self, predictions: Sequence[Prediction], prevalence: float | None = None) -> Prediction:
        """One answer for a person, from those for their recordings, which the models of other tasks may have made."""
        if not predictions:
            raise UserError("A person needs at least one recording.")
        tasks = [each.task for each in predictions]
        rule, answers = self.person_rule(len(set(tasks))), np.array([each.answer for each in predictions], np.float32)
        mean = mean_by_person(answers, np.zeros(len(tasks), dtype=np.int64), tasks)
        return self.at_prevalence(self._predictions(rule(mean), rule.cutoff, [0])[0], prevalence)

    def positive_class(self, prevalence: float) -> int:
        """The place of the class that such a prevalence is of."""
        if not 0 < prevalence < 1:
            raise UserError(f"A prevalence is a share between 0 and 1, such as 0.05, and not {prevalence:g}.")
        if not self.target.is_binary:
            raise UserError("A prevalence needs a model of two classes.")
        positive = self._decision.positive
        if positive < 0 and (positive := positive_place(self.target, options_of(DecisionOptions))) < 0:
            names = " and ".join(self.classes)
            raise UserError(f"Which of {names} is the condition? Run stages 9 and 10 again with --positive-class.")
        return positive

    def at_prevalence(self, prediction: Answer, prevalence: float | None) -> Answer:
        """With the probabilities for such a population. The decision stays the one that was tested."""
        if prevalence is None:
            return prediction
        positive = self.positive_class(prevalence)
        (row,) = at_prevalence(np.array([prediction.answer]), positive, prevalence).tolist()
        return replace(prediction, probabilities=self.target.probabilities(row))

    def predict_many(
        self,
        audios: Iterable[Audio],
        rate: float | None = None,
        speakers: Sequence[str] | Literal["cluster"] | None = None,
        texts: Sequence[str] | None = None,
    ) -> list[Prediction]:
        """Each judged alone; or, given a speaker for each or "cluster" to find them, standardised by speaker."""
        if isinstance(audios, str | bytes | os.PathLike):
            raise UserError("predict_many takes a list of recordings. One goes to predict.")
        if texts is not None and (isinstance(texts, str) or len(audios := list(audios)) != len(texts)):
            raise UserError("`texts` is a transcript for each recording.")
        clips = (self.clip_of(audio, rate, text) for audio, text in zip(audios, texts or repeat(None), strict=False))
        return list(self.judge_alone(clips)) if speakers is None else self.judge_by_speaker(clips, speakers)

    def predict_windows(self, audio: Audio, window: float, hop: float, rate: float | None = None) -> Iterator[Window]:
        """Along time, with each window judged alone. The last window ends with the recording."""
        if not SHORTEST_WINDOW <= window < np.inf or not 0.01 <= hop < np.inf:
            raise UserError(f"A window is at least {SHORTEST_WINDOW} s, and a hop at least 0.01 s.")
        samples = self.clip_of(audio, rate).samples
        length = min(round(window * SAMPLE_RATE), len(samples))
        starts = [*range(0, len(samples) - length, round(hop * SAMPLE_RATE)), len(samples) - length]
        answers = self.judge_alone(self.clip_of(samples[start : start + length], SAMPLE_RATE) for start in starts)
        for start, answer in zip(starts, answers, strict=True):
            yield Window(**vars(answer), start=start / SAMPLE_RATE, end=(start + length) / SAMPLE_RATE)

    def judge_alone(self, clips: Iterable[Clip]) -> Iterator[Prediction]:
        streams = self._load(self._weighted(self._alone))
        for read in self._readers(clips, streams):
            yield from self._fuse(self._alone, {each.name: each.transform(read) for each in streams}, None)

    def judge_by_speaker(self, clips: Iterable[Clip], speakers: Sequence[str] | Literal["cluster"]) -> list[Prediction]:
        """`speakers` is read only once the clips have all come."""
        is_named, model = not isinstance(speakers, str), self._speakers
        if not is_named and speakers != "cluster":
            raise UserError('`speakers` is a name for each recording, or "cluster".')
        if not is_named and not (model.finder or model.glr):
            raise UserError(
                "This model cannot find speakers, as its experiment learnt no clustering. Name them instead."
            )
        judging = self._load(self._weighted(self._by_speaker))
        viewing = self._load(name for name in model.views(is_named) if name in self.manifest.streams)
        sources = views_of(viewing)
        vectors: dict[str, dict[str, list[Floats]]] = {stream.name: defaultdict(list) for stream in judging}
        seen: dict[str, list[Floats]] = {name: [] for name in model.views(is_named)}
        statistics: list[Floats] = []
        count = 0
        for read in self._readers(clips, [*judging, *viewing]):
            count += len(read.clips)
            for stream in judging:
                for member, rows in stream.transform(read).items():
                    vectors[stream.name][member] += rows
            for name, rows in seen.items():
                rows += read(sources[name])
            if model.glr and not is_named:
                statistics += map(sufficient_statistics, read(Source("mfcc")))
        if not count:
            return []
        if is_named and len(speakers) != count:
            raise UserError(f"There are {count} recordings, and {len(speakers)} speaker names for them.")
        views = {name: np.array(rows) for name, rows in seen.items()}
        voices = (
            model.named(views, number_by_appearance(speakers)) if is_named else model.find(views, statistics, count)
        )
        return self._fuse(self._by_speaker, vectors, voices)

    def unload(self) -> None:
        """Frees its networks until they are next needed."""
        self._streams.clear()

    def _load(self, names: Iterable[str]) -> list[Stream]:
        for name in (names := list(names)):
            if name not in self._streams:
                self._streams[name] = load_stream(name, self.manifest.streams[name], self.folder, self._device)
        return [self._streams[name] for name in names]

    def _readers(self, clips: Iterable[Clip], streams: list[Stream]) -> Iterator[Reader]:
        for batch in batches(clips, BATCH):
            if self.manifest.needs_transcripts and any(clip.text is None for clip in batch):
                raise UserError(NO_TRANSCRIPTS)
            yield Reader(batch, streams)

    @cached_property
    def _speakers(self) -> SpeakerModel:
        model = SpeakerModel.load(self.folder)
        adapts = any(self._classifiers[name].adapts for name in self._weighted(self._by_speaker))
        return model if adapts else replace(model, conditions=None)

    def _weighted(self, fusion: Fusion) -> list[str]:
        return [name for name, weight in zip(self.manifest.fused, fusion.weights, strict=True) if weight]

    def _fuse(
        self, fusion: Fusion, vectors: Mapping[str, Mapping[str, list[Floats]]], voices: Voices | None
    ) -> list[Prediction]:
        """`vectors` is by stream and member, for the streams that have a weight."""
        judgements = [
            self._classifiers[name].judge(
                {member: np.array(rows, np.float32) for member, rows in members.items()}, voices
            )
            for name, members in vectors.items()
        ]
        fusion = replace(fusion, weights=fusion.weights[fusion.weights > 0])
        answers = fusion(np.array([each.answers for each in judgements], np.float32))
        shares = fusion.weights @ [each.by_speaker for each in judgements]
        decision = self._decision_by_speaker if voices else self._decision
        return self._predictions(answers, decision.cutoff, shares.tolist())

    def _predictions(self, answers: Floats, cutoff: Cutoff | None, by_speaker: Sequence[float]) -> list[Prediction]:
        target = self.target
        labels, details = target.decode(decide(target, answers, cutoff)), target.details(answers)
        return [
            Prediction(
                label,
                target.probabilities(cells),
                value=target.typed(label),
                interval=target.interval(cells),
                by_speaker=share,
                task=self.manifest.task,
                answer=tuple(row),
            )
            for label, cells, share, row in zip(labels, details, by_speaker, answers.tolist(), strict=True)
        ]


def load_model(folder: str | os.PathLike[str], device: Literal["auto", "cpu", "cuda"] = "auto") -> Model:
    """The model that stage 10 exported to `folder`."""
    return Model(folder, device)
