"""What the report says about one target."""

import base64
import io
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from matplotlib.figure import Figure

from paraling.corpus.data_dir import TrainingSet
from paraling.errors import UserError, some_of
from paraling.evaluation.results import Result, percent
from paraling.evaluation.uncertainty import FEWEST_SPEAKERS, paired_test
from paraling.formats.audio import AudioSource
from paraling.formats.markup import Rows
from paraling.formats.samples import SAMPLE_RATE
from paraling.model.store import FUSION, GLOBAL
from paraling.report import figures
from paraling.targets.classes import uar
from paraling.types import Floats

CLIP_SECONDS = 10


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    figure: Figure


@dataclass(frozen=True)
class Exhibits:
    """What is drawn of one target, beyond its results."""

    ensemble_curve: dict[int, float]  # the held-out score by the number of DNNs; empty if there are none
    class_curves: dict[str, tuple[Floats, TrainingSet]]  # by the name of the fold that they are from
    columns: dict[str, dict[str, Floats]]  # by stream and name, a value for each test utterance of the headline
    sources: Mapping[str, AudioSource]  # of the test utterances


class Section:
    def __init__(self, target: str, results: list[Result], all_folds: int, exhibits: Exhibits) -> None:
        """`all_folds` is how many the corpus has, whether or not they were run."""
        self.target, self.all_folds, self.exhibits = target, all_folds, exhibits
        self.results = {result.system: result for result in results if result.target == target}
        self.headline, self.alone = self.results[FUSION], self.results[FUSION + GLOBAL]
        self.predictions = self.headline.predictions
        self.labelled = self.predictions.truth >= 0
        self.speakers = self.predictions.labelled_speakers
        self.streams = [name for name in self.results if name != FUSION and name + GLOBAL in self.results]
        self.few_speakers = self.speakers < FEWEST_SPEAKERS
        self.scored = bool(self.labelled.any())

    @property
    def protocol(self) -> str:
        folds, all_folds = len(self.headline.folds), self.all_folds
        split = (
            "one split"
            if all_folds == 1
            else f"{folds} folds"
            if folds == all_folds
            else f"{folds} of {all_folds} folds"
        )
        return (
            f"The fusion of {', '.join(self.streams)} was tested on {self.headline.tested_on} in {split}, "
            f"with every setting chosen on other speakers. {self.headline.use_of_test_audio}"
        )

    @cached_property
    def systems(self) -> Rows:
        rows: list[list[object]] = [
            [
                "System",
                "UAR",
                "95% interval",
                "CV UAR",
                "Accuracy",
                "Fusion's gain",
                "p",
                "Test speakers",
                "By speaker (%)",
            ]
        ]
        for name, result in self.results.items():
            gain = p = ""
            if not name.startswith(FUSION) and result.predictions.labelled_speakers > 1:
                fusion = self.headline if name in self.streams else self.alone
                difference, margin, chance = paired_test(
                    fusion.predictions.of(result.predictions.utterances), result.predictions
                )
                gain, p = (
                    f"{100 * difference:+.1f} ± {percent(margin, 1)}",
                    f"{chance:.3f}" if chance >= 0.001 else "< 0.001",
                )
            span = "–".join(filter(None, (percent(end, 1) for end in result.interval)))
            scores = (percent(score, 1) for score in (result.cv_uar, result.predictions.accuracy))
            title = (
                name
                if result.folds == self.headline.folds
                else f"{name} ({some_of(sorted({fold.task for fold in result.folds}))})"
            )
            use = result.test_speakers, percent(result.by_speaker, 0)
            rows.append([title, percent(result.predictions.uar, 1), span, *scores, gain, p, *use])
        return rows

    @property
    def recalls(self) -> Rows:
        columns = [
            self.predictions.confusion.sum(axis=1),
            *([percent(each, 1) for each in result.predictions.recalls] for result in (self.headline, self.alone)),
        ]
        return [["Class", "Utterances", FUSION, FUSION + GLOBAL], *zip(self.predictions.classes, *columns, strict=True)]

    @property
    def choices(self) -> Rows:
        rows: list[list[object]] = [["Stream", "Fold", "Standardisation", "Size", "C", "CV UAR", "Weight in fusion"]]
        fusions = dict(zip(self.headline.folds, self.headline.summaries, strict=True))
        for name in self.streams:
            for fold, summary in zip(self.results[name].folds, self.results[name].summaries, strict=True):
                weight = f"{fusions[fold].weights[name]:.2f}"
                rows += [
                    [
                        name,
                        f"{fold.name} {fold.task}",
                        p.standardize,
                        p.size or "",
                        f"{p.c:g}",
                        percent(p.uar, 1),
                        weight,
                    ]
                    for p in summary.chosen
                ]
        return rows

    def _scores_by(self, groups: list[str]) -> dict[str, float]:
        rows = defaultdict(list)
        for row in np.flatnonzero(self.labelled):
            rows[groups[row]].append(row)
        return {name: uar(self.predictions.truth[own], self.predictions.posteriors[own]) for name, own in rows.items()}

    def score_pictures(self) -> Iterator[Picture]:
        overall = self.predictions.uar
        for result in (self.headline, self.alone)[: 1 if self.headline.test_speakers == "none" else 2]:
            yield Picture(
                f"confusion-{result.system}",
                f"Confusions of {result.system}; shades are shares of a row.",
                figures.confusion(result.predictions),
            )
        speakers = dict(
            sorted(self._scores_by(self.predictions.speakers).items(), key=lambda pair: (-pair[1], pair[0]))
        )
        yield Picture(
            "speakers",
            "By speaker, over the classes that each has. The line is the overall UAR.",
            figures.bars(speakers, overall, "UAR"),
        )
        folds = self._scores_by(
            [f"{fold.name} {fold.task}".strip() for fold in self.headline.folds for _ in range(fold.utterances)]
        )
        if len(folds) > 1:
            yield Picture("folds", "By fold.", figures.bars(folds, overall, "UAR"))
        yield Picture(
            "calibration",
            "Calibration, with the classes weighted equally. On the diagonal, a probability means what it says.",
            figures.calibration(self.predictions),
        )

    def choice_pictures(self) -> Iterator[Picture]:
        tried = {
            name: [point for summary in self.results[name].summaries for point in summary.tried]
            for name in self.streams
        }
        yield Picture(
            "search",
            "Cross-validation on training speakers, averaged over the folds that tried each C.",
            figures.search_curves(tried),
        )
        ensemble = self.exhibits.ensemble_curve
        curves = {"DNNs (mean of frame posteriors)": ensemble} if ensemble else {}
        for name in self.streams:
            if any(point.size for point in tried[name]):
                by_fold = [summary.tried for summary in self.results[name].summaries]
                kind = by_fold[0][0].standardize  # the one under which sizes were compared
                curves[f"{name} size"] = {
                    size: float(
                        np.mean(
                            [
                                max(p.uar for p in points if (p.size, p.standardize) == (size, kind))
                                for points in by_fold
                            ]
                        )
                    )
                    for size in sorted({point.size for point in by_fold[0]})
                }
        if curves:
            yield Picture(
                "sizes",
                "UAR on held-out training speakers, against the size of the ensemble or codebook.",
                figures.size_curves(curves),
            )

    def feature_pictures(self) -> Iterator[Picture]:
        for fold, (curves, train) in self.exhibits.class_curves.items():
            caption = f"Thresholded posteriors of {fold}'s training utterances, by true class (at most 12). "
            caption += "Blue is that class's own curve, and grey are the others."
            yield Picture("thresholds", caption, figures.thresholded(curves, train.labels, train.target.outputs))
        for name, columns in self.exhibits.columns.items() if self.scored else ():
            shown = {column: values[self.labelled] for column, values in columns.items()}
            figure = figures.features_by_class(shown, self.predictions.truth[self.labelled], self.predictions.classes)
            yield Picture(name, f"{name.capitalize()} features by class.", figure)

    def errors(self, count: int) -> Iterator[dict[str, str]]:
        import soundfile

        answers = self.predictions
        wrong = np.flatnonzero(self.labelled & (answers.predicted != answers.truth))
        for row in sorted(wrong, key=lambda row: -answers.posteriors[row].max())[:count]:
            key, file = answers.utterances[row], io.BytesIO()
            try:
                samples = self.exhibits.sources[key].read()[: CLIP_SECONDS * SAMPLE_RATE]
                soundfile.write(file, samples * (0.7 / max(np.abs(samples).max(), 0.01)), SAMPLE_RATE, format="MP3")
            except (UserError, OSError):  # the corpus may be gone; the page then says that there is no audio
                pass
            yield {
                "utterance": key,
                "truth": answers.classes[answers.truth[row]],
                "predicted": answers.classes[answers.predicted[row]],
                "confidence": percent(answers.posteriors[row].max(), 0),
                "audio": base64.b64encode(file.getvalue()).decode(),
            }
