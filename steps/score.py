#!/usr/bin/env python3
"""Score each system on the pooled test sets. Only this stage reads test labels.

Writes <exp>/results.csv, speakers.csv and summary.txt; and under <exp>/<target>/, truth.csv,
predictions/<system>.csv, confusion/<system>.csv and any submission files.
"""

from functools import partial
from pathlib import Path

import numpy as np

from paraling.corpus.data_dir import GIVEN_IDS
from paraling.evaluation.scores import Predictions
from paraling.formats.markup import Rows, arff_predictions
from paraling.formats.tables import aligned, read_lines, write_csv, write_lines
from paraling.speakers.options import StandardizeOptions
from paraling_cli.layout import FUSION, GLOBAL, Layout
from paraling_cli.options import OutputOptions, Scope, TaskOptions
from paraling_cli.results import Result, collect_results, percent, result_files, speaker_rows
from paraling_cli.step import Step, run_step
from paraling_cli.tasks import Task

COLUMNS = [
    "target",
    "system",
    "uar",
    "accuracy",
    "uar_low",
    "uar_high",
    "cv_uar",
    "test_speakers",
    "folds",
    "utterances",
    "unlabelled",
    "speakers",
    "by_speaker",
    "by_conditions",
]
SHOWN = [*COLUMNS[:8], "by_speaker"]


def prediction_rows(predictions: Predictions, paths: dict[str, str]) -> list[list[str]]:
    rows = sorted(zip(predictions.utterances, predictions.predicted, predictions.posteriors.tolist(), strict=True))
    return [[key, paths[key], predictions.classes[best], *(f"{p:.6f}" for p in row)] for key, best, row in rows]


def confusion_rows(predictions: Predictions) -> Rows:
    rows = zip(predictions.classes, predictions.confusion.tolist(), predictions.recalls, strict=True)
    return [
        ["truth", *predictions.classes, "recall"],
        *([name, *counts, percent(recall)] for name, counts, recall in rows),
    ]


def result_row(result: Result) -> list[object]:
    scores = map(percent, (result.predictions.uar, result.predictions.accuracy, *result.interval, result.cv_uar))
    return [
        result.target,
        result.system,
        *scores,
        result.test_speakers,
        len(result.summaries),
        result.predictions.labelled,
        len(result.predictions.utterances) - result.predictions.labelled,
        result.predictions.labelled_speakers,
        percent(result.by_speaker, 1),
        percent(result.by_conditions, 1),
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
    rows = [[result_row(result)[COLUMNS.index(name)] for name in SHOWN] for result in results]
    lines += ["", *aligned([SHOWN, *rows], 2), ""]
    if len(headlines) > 1 and (mean := percent(float(np.mean([result.predictions.uar for result in headlines])))):
        lines.append(f"Mean UAR of {FUSION} over the targets: {mean}")
    used = {source for result in results for source in result.test_speakers.split("+")}
    if used != {"none"}:
        lines.append("by_speaker: the percentage of the test set that was standardised by the test_speakers")
    if "cluster" in used and speakers[1:]:
        agreement = np.mean([float(str(row[-1])) for row in speakers[1:]])
        lines.append(f"Found against true test speakers: mean adjusted Rand index {agreement:.2f}")
    return lines + [f"Note: {caveat}" for caveat in caveats]


def write_submission(path: Path, rows: list[list[str]], classes: list[str], options: OutputOptions) -> None:
    named = sorted([key if options.submission_name == "utt" else Path(file).name, *rest] for key, file, *rest in rows)
    if options.submission == "csv":
        write_csv(path, [[options.submission_column, "prediction"], *(row[:2] for row in named)])
    else:
        path.parent.mkdir(exist_ok=True)
        path.write_text(arff_predictions(named, classes), encoding="utf-8")


def score(layout: Layout, options: OutputOptions, out: Path) -> None:
    results, speakers = collect_results(layout), speaker_rows(layout)
    paths = {key: source.location for fold in layout.folds for key, source in fold.test.sources().items()}
    renamed = [fold.test.table(GIVEN_IDS) for fold in layout.folds if fold.test.has(GIVEN_IDS)]
    given_ids = {key: given for table in renamed for key, given in table.items()}
    for result in results:
        folder, predictions = out / result.target, result.predictions
        rows = prediction_rows(predictions, paths)
        write_csv(
            folder / "predictions" / f"{result.system}.csv",
            [["utt", "path", "prediction", *predictions.classes], *rows],
        )
        write_csv(folder / "confusion" / f"{result.system}.csv", confusion_rows(predictions))
        if options.submission != "none" and result.system in (FUSION, FUSION + GLOBAL):
            as_given = [[given_ids.get(key, key), *rest] for key, *rest in rows]
            path = folder / "submission" / f"{result.system}.{options.submission}"
            write_submission(path, as_given, predictions.classes, options)
        if result.system == FUSION:
            labels = [predictions.classes[label] if label >= 0 else "" for label in predictions.truth]
            truth = sorted(zip(predictions.utterances, predictions.speakers, labels, strict=True))
            write_csv(folder / "truth.csv", [["utt", "speaker", "truth"], *truth])
    write_csv(out / "results.csv", [COLUMNS, *map(result_row, results)])
    write_csv(out / "speakers.csv", speakers)
    write_lines(
        out / "summary.txt", summary_lines(results, speakers, read_lines(layout.step.args.data / "caveats.txt"))
    )


def main(step: Step) -> None:
    layout, options = Layout(step), step.settings[OutputOptions]
    task = Task(
        layout.exp, "score", partial(score, layout, options), result_files(layout), [step.settings[Scope], options]
    )
    step.run("scores", [task], here=True)
    step.say((layout.exp / "summary.txt").read_text(encoding="utf-8"))


if __name__ == "__main__":
    run_step(main, __doc__, "data exp", [Scope, TaskOptions, OutputOptions, StandardizeOptions])
