"""Stage 9's first half, and the only step that reads test labels."""

from functools import partial
from pathlib import Path

from paraling.corpus.data_dir import GIVEN_IDS
from paraling.engine.runner import Runner
from paraling.engine.tasks import Task
from paraling.evaluation.tables import confusion_rows, prediction_rows, score_rows, summary_lines
from paraling.experiment.collecting import collect_results, result_files, speaker_rows, test_paths
from paraling.experiment.layout import Experiment
from paraling.experiment.options import OutputOptions, Scope, TaskOptions
from paraling.experiment.outdated import clear_outdated
from paraling.experiment.step import Step
from paraling.formats.markup import arff_predictions
from paraling.formats.tables import read_lines, write_csv, write_lines
from paraling.model.store import FUSION, GLOBAL
from paraling.speakers.options import StandardizeOptions


def _write_submission(path: Path, rows: list[list[str]], classes: list[str], options: OutputOptions) -> None:
    named = sorted([key if options.submission_name == "utt" else Path(file).name, *rest] for key, file, *rest in rows)
    if options.submission == "csv":
        write_csv(path, [[options.submission_column, "prediction"], *(row[:2] for row in named)])
    else:
        path.parent.mkdir(exist_ok=True)
        path.write_text(arff_predictions(named, classes), encoding="utf-8")


def _write_scores(experiment: Experiment, options: OutputOptions, out: Path) -> None:
    results, speakers, paths = collect_results(experiment), speaker_rows(experiment), test_paths(experiment.folds)
    renamed = [fold.test.table(GIVEN_IDS) for fold in experiment.folds if fold.test.has(GIVEN_IDS)]
    given_ids = {key: given for table in renamed for key, given in table.items()}
    for result in results:
        folder, predictions = out / result.target, result.predictions
        header, *rows = prediction_rows(predictions, paths)
        rows = [[*row[:3], *(f"{value:.6f}" for value in row[3:])] for row in rows]
        write_csv(folder / "predictions" / f"{result.system}.csv", [header, *rows])
        write_csv(folder / "confusion" / f"{result.system}.csv", confusion_rows(predictions))
        if options.submission != "none" and result.system in (FUSION, FUSION + GLOBAL):
            as_given = [[given_ids.get(key, key), *rest] for key, *rest in rows]
            path = folder / "submission" / f"{result.system}.{options.submission}"
            _write_submission(path, as_given, predictions.classes, options)
        if result.system == FUSION:
            labels = [predictions.classes[label] if label >= 0 else "" for label in predictions.truth]
            truth = sorted(zip(predictions.utterances, predictions.speakers, labels, strict=True))
            write_csv(folder / "truth.csv", [["utt", "speaker", "truth"], *truth])
    write_csv(out / "results.csv", score_rows(results))
    write_csv(out / "speakers.csv", speakers)
    write_lines(out / "summary.txt", summary_lines(results, speakers, read_lines(experiment.data / "caveats.txt")))


def score(experiment: Experiment, runner: Runner) -> None:
    options = experiment.settings[OutputOptions]
    make, inputs = partial(_write_scores, experiment, options), result_files(experiment)
    task = Task(experiment.exp, "score", make, inputs, [experiment.settings[Scope], options])
    if runner.pending([task]):
        clear_outdated(experiment, runner)
    runner.run("scores", [task], here=True)
    runner.say((experiment.exp / "summary.txt").read_text(encoding="utf-8"))


SCORE = Step("score", score, "data exp", [Scope, TaskOptions, OutputOptions, StandardizeOptions])
