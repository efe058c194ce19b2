#!/usr/bin/env python3
"""Export <exp>/<target>/model/, for `paraling predict`; with tasks, a sub-folder for each.

Stages 4 to 8 first run on all labelled data, as the fold `final`, by the protocol that was scored. If a
stream reads supplied transcripts, that fold learns from recognised ones, in <feats>/<stream>-recognized/.
"""

import runpy
import sys
from functools import partial
from pathlib import Path

from paraling.corpus.entries import as_id
from paraling.errors import UserError
from paraling.features.base import Extractor
from paraling_cli.conf import save_options
from paraling_cli.digests import digest_of
from paraling_cli.expectation import expectation_files
from paraling_cli.extraction import extract
from paraling_cli.groups import ALL_GROUPS
from paraling_cli.layout import FINAL, FUSION, GLOBAL, RECOGNIZED, Fold, Layout
from paraling_cli.options import ExportOptions
from paraling_cli.packing import finder_files, pack
from paraling_cli.step import Step, run_step
from paraling_cli.tasks import Task

FITTING = ("cluster_speakers", "train_dnn", "compute_posteriors", "make_fitted_feats", "train_svm", "fuse")


def fit_final(step: Step, layout: Layout) -> None:
    texts = {name: setting.text for name, setting in step.settings.given.items()} | {"folds": FINAL}
    config = save_options(texts, step.logs)
    for name in FITTING:
        folders = [step.args.data, *[step.args.feats] * (name != "fuse"), layout.exp]
        script = str(Path(__file__).with_name(f"{name}.py"))
        sys.argv[1:] = ["--config", str(config), *map(str, folders)]
        runpy.run_path(script, run_name="__main__")  # in this process, which has their imports loaded


def export_task(layout: Layout, target: str, fold: Fold) -> Task:
    systems = layout.systems(target, fold)
    inputs = [systems / f"{name}.npz" for name in (FUSION, FUSION + GLOBAL, *layout.streams_in(fold))]
    inputs += [
        *finder_files(layout, fold),
        *fold.train.training_files(target),
        *expectation_files(layout, target, fold),
    ]
    within = Path("model", as_id(fold.task).replace(".", "_")).as_posix()
    return Task(
        layout.exp / target, f"model-{digest_of(fold.task)}", partial(pack, layout, target, fold), inputs, within=within
    )


def refuse_other_options(step: Step) -> None:
    """The model states its expected score, so it must follow the protocol that was scored."""
    if differences := step.other_options():
        raise UserError(f"The scores were made with {' '.join(differences)}. Give the same options, or run all stages.")


def main(step: Step) -> None:
    layout, source = Layout(step), step.settings[ExportOptions].export_from
    if source == "none":
        return
    if unfit := [name for name, stream in layout.streams.items() if not stream.takes_new_audio()]:
        step.say(f"  No model: {', '.join(unfit)} reads files of yours, which new audio will not have.")
        return
    step.require(layout.exp / "results.csv")
    refuse_other_options(step)
    if source == "all":
        folds = layout.folds_named(FINAL)
        recognizing = {
            name + RECOGNIZED: stream
            for name, stream in layout.streams.items()
            if isinstance(stream, Extractor) and layout.recognizes(stream, folds[0])
        }
        extract(step, "vectors", recognizing, with_text=False)
        fit_final(step, layout)
    elif not (folds := layout.folds_named("fold")[source - 1 : source]):
        raise UserError(f"--export-from: there is no fold {source}.")
    tasks = [export_task(layout, target, fold) for target in layout.targets for fold in folds]
    for path in (path for task in tasks for path in task.inputs):
        step.require(Path(path))
    refuse_other_options(step)
    step.run("model", tasks, here=True)
    step.say("\n".join(f"  {(task.folder / task.within).absolute()}" for task in tasks))


if __name__ == "__main__":
    run_step(main, __doc__, "data feats exp", ALL_GROUPS)
