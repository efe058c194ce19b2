#!/usr/bin/env python3
"""Score each system on the pooled test sets. This is the only step that reads test labels.

Writes <exp>/results.csv, speakers.csv and summary.txt, and for each target and system
<exp>/<target>/predictions/<system>.csv and confusion/<system>.csv.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from paraling.corpus.data_dir import number_by_appearance
from paraling.evaluation.scores import Predictions
from paraling.formats.tables import write_csv, write_lines
from paraling.speakers.finder import adjusted_rand_index
from paraling_cli.layout import FUSION, Fold, Layout
from paraling_cli.options import Scope
from paraling_cli.results import Result, collect_results, system_names
from paraling_cli.step import Step, run_step
from paraling_cli.systems import SystemFiles
from paraling_cli.tasks import Task

Rows = list[Sequence[object]]
SPEAKER_NOTES = {
    "cluster": "standardised by speakers found in the unlabelled test audio",
    "known": "standardised by the true test speakers",
    "none": "each test utterance judged alone",
}


def percent(share: float) -> str:
    return "" if np.isnan(share) else f"{100 * share:.2f}"


def aligned(rows: Rows, left: int) -> list[str]:
    """The first `left` columns are set flush left."""
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    return [
        "  ".join(f"{cell!s:{'<' if index < left else '>'}{widths[index]}}" for index, cell in enumerate(row))
        for row in rows
    ]


def prediction_rows(predictions: Predictions, paths: dict[str, str]) -> Rows:
    rows = sorted(zip(predictions.utterances, predictions.predicted, predictions.posteriors.tolist(), strict=True))
    return [
        ["utt", "path", "prediction", *predictions.classes],
        *([key, paths[key], predictions.classes[best], *(f"{p:.6f}" for p in row)] for key, best, row in rows),
    ]


def confusion_rows(predictions: Predictions) -> Rows:
    rows = zip(predictions.classes, predictions.confusion.tolist(), predictions.recalls, strict=True)
    return [
        ["truth", *predictions.classes, "recall"],
        *([name, *counts, percent(recall)] for name, counts, recall in rows),
    ]


def result_rows(results: list[Result]) -> Rows:
    rows: Rows = [["target", "system", "uar", "accuracy", "cv_uar", "test_speakers", "folds", "utterances"]]
    for result in results:
        scores = map(percent, (result.predictions.uar, result.predictions.accuracy, result.cv_uar))
        counts = len(result.summaries), len(result.predictions.utterances)
        rows.append([result.target, result.system, *scores, result.test_speakers, *counts])
    return rows


def speaker_rows(layout: Layout, folds: list[Fold]) -> Rows:
    rows: Rows = [["fold", "speakers", "found", "adjusted_rand_index"]]
    for fold in folds:
        true, found = (
            fold.test.speakers(),
            number_by_appearance(layout.speakers(fold).column("utt2spk", fold.test.utterances)),
        )
        rows.append([fold.name, true.max() + 1, found.max() + 1, f"{adjusted_rand_index(true, found):.3f}"])
    return rows


def summary_lines(results: list[Result], speakers: Rows) -> list[str]:
    lines = ["", *aligned([row[:6] for row in result_rows(results)], 2), ""]
    used = {source for result in results for source in result.test_speakers.split("+")}
    lines += [f"{source}: {note}" for source, note in SPEAKER_NOTES.items() if source in used]
    if "cluster" in used and speakers[1:]:
        agreement = np.mean([float(str(row[-1])) for row in speakers[1:]])
        lines.append(f"Found against true test speakers: mean adjusted Rand index {agreement:.2f}")
    headlines = [result for result in results if result.system == FUSION]
    for result in headlines:
        title = (
            f"{result.target}: {FUSION} of {', '.join(result.summaries[0].weights)}, {len(result.summaries)} fold(s)"
        )
        if np.isnan(result.predictions.uar):
            lines += ["", f"{title}: the test set has no labels, so it has predictions and no score"]
        else:
            lines += [
                "",
                f"{title}: UAR {percent(result.predictions.uar)}",
                *aligned(confusion_rows(result.predictions), 1),
            ]
    if len(headlines) > 1 and (mean := percent(float(np.mean([result.predictions.uar for result in headlines])))):
        lines += ["", f"Mean UAR of {FUSION} over the targets: {mean}"]
    return lines


def score(layout: Layout, clustered: list[Fold], out: Path) -> None:
    results, speakers = collect_results(layout), speaker_rows(layout, clustered)
    paths = {key: source.location for fold in layout.folds for key, source in fold.test.sources().items()}
    for result in results:
        write_csv(
            out / result.target / "predictions" / f"{result.system}.csv",
            prediction_rows(result.predictions, paths),
        )
        write_csv(out / result.target / "confusion" / f"{result.system}.csv", confusion_rows(result.predictions))
    write_csv(out / "results.csv", result_rows(results))
    write_csv(out / "speakers.csv", speakers)
    write_lines(out / "summary.txt", summary_lines(results, speakers))


def main(step: Step) -> None:
    layout = Layout(step)
    clustered = [fold for fold in layout.folds if layout.speakers(fold).has("utt2spk")]
    inputs = [layout.speakers(fold).path / "utt2spk" for fold in clustered]
    for target, fold in layout.runs():
        inputs += [
            *fold.train.training_files(target),
            *fold.test.files("utt2spk", f"utt2{target}"),
            *fold.test.audio_files(),
        ]
        inputs += [
            file for name in system_names(layout) for file in SystemFiles(layout.systems(target, fold), name).all()
        ]
    step.run(
        "scores",
        [Task(layout.exp, "score", partial(score, layout, clustered), inputs, [step.settings[Scope]])],
        here=True,
    )
    step.say((layout.exp / "summary.txt").read_text(encoding="utf-8"))


if __name__ == "__main__":
    run_step(main, __doc__, "data exp", [Scope])
