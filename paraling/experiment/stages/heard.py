"""Stage 10's part."""

from pathlib import Path

from paraling.engine.runner import Runner
from paraling.experiment.layout import Experiment, Fold


def prepare_heard(experiment: Experiment, runner: Runner, folds: list[Fold]) -> list[Path]:
    """Does any work on the audio, and returns the files that the models depend on."""
    return []


def write_heard(experiment: Experiment, target: str, fold: Fold, out: Path) -> None:
    """Into a model's folder."""
