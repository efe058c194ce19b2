"""Results as rows: for CSV files, for a terminal and for data frames."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from paraling.evaluation.results import Result, percent
from paraling.evaluation.scores import Predictions
from paraling.formats.markup import Rows
from paraling.formats.tables import aligned
from paraling.model.store import FUSION
from paraling.targets.classes import Classes

SHOWN = ["target", "system", "uar", "accuracy", "uar_low", "uar_high", "cv_uar", "test_speakers", "by_speaker"]
DIGITS = {"by_speaker": 1, "by_conditions": 1}  # of a percentage; any other has 2


def score_values(result: Result) -> dict[str, Any]:
    """A row of results.csv. Each float is a percentage, or NaN."""
    answers, (low, high) = result.predictions, result.interval
    values = {
        "target": result.target,
        "system": result.system,
        "uar": answers.uar,
        "accuracy": answers.accuracy,
        "uar_low": low,
        "uar_high": high,
        "cv_uar": result.cv_uar,
        "test_speakers": result.test_speakers,
        "folds": len(result.summaries),
        "utterances": answers.labelled,
        "unlabelled": len(answers.utterances) - answers.labelled,
        "speakers": answers.labelled_speakers,
        "by_speaker": result.by_speaker,
        "by_conditions": result.by_conditions,
    }
    return {
        name: round(100 * float(value), DIGITS.get(name, 2)) if isinstance(value, float) else value
        for name, value in values.items()
    }


def _cell(name: str, value: object) -> object:
    if not isinstance(value, float):
        return value
    return "" if np.isnan(value) else f"{value:.{DIGITS.get(name, 2)}f}"


def score_rows(results: Iterable[Result], columns: Sequence[str] = ()) -> Rows:
    """A header, and then a row for each."""
    rows = list(map(score_values, results))
    names = list(columns or rows[0])
    return [names, *([_cell(name, row[name]) for name in names] for row in rows)]


def prediction_rows(predictions: Predictions, paths: Mapping[str, str]) -> list[list[Any]]:
    """A header, and then each utterance with its path, its prediction and each class's probability."""
    labels = Classes(predictions.classes).decide(predictions.posteriors)
    rows = sorted(zip(predictions.utterances, labels, predictions.posteriors.tolist(), strict=True))
    return [
        ["utt", "path", "prediction", *predictions.classes],
        *([key, paths[key], label, *row] for key, label, row in rows),
    ]


def confusion_rows(predictions: Predictions) -> Rows:
    rows = zip(predictions.classes, predictions.confusion.tolist(), predictions.recalls, strict=True)
    return [
        ["truth", *predictions.classes, "recall"],
        *([name, *counts, percent(recall)] for name, counts, recall in rows),
    ]


def summary_lines(results: list[Result], speakers: Rows, caveats: list[str]) -> list[str]:
    lines = []
    headlines = [result for result in results if result.system == FUSION]
    for result in headlines:
        streams = dict.fromkeys(name for summary in result.summaries for name in summary.weights)
        title = (
            f"{result.target}: {FUSION} of {', '.join(streams)}, {len(result.summaries)} fold(s), {result.tested_on}"
        )
        if np.isnan(result.predictions.uar):
            lines += ["", f"{title}. The test set has no labels, so it has predictions and no score."]
        else:
            lines += ["", title, *aligned(confusion_rows(result.predictions), 1)]
        lines.append(result.use_of_test_audio)
    lines += ["", *aligned(score_rows(results, SHOWN), 2), ""]
    if len(headlines) > 1 and (mean := percent(float(np.mean([result.predictions.uar for result in headlines])))):
        lines.append(f"Mean UAR of {FUSION} over the targets: {mean}")
    used = {source for result in results for source in result.test_speakers.split("+")}
    if used != {"none"}:
        lines.append("by_speaker: the percentage of the test set that was standardised by the test_speakers")
    if "cluster" in used and speakers[1:]:
        agreement = np.mean([float(str(row[-1])) for row in speakers[1:]])
        lines.append(f"Found against true test speakers: mean adjusted Rand index {agreement:.2f}")
    return lines + [f"Note: {caveat}" for caveat in caveats]
