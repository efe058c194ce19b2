"""What a work directory remembers of the runs in it: for each stage, how the last run that had it was called."""

import shlex
from collections.abc import Iterable
from pathlib import Path

import msgspec

from paraling.conf import flag
from paraling.engine.digests import write_atomically
from paraling.engine.jobs import JobOptions
from paraling.experiment.groups import GROUPS_OF_STAGE
from paraling.experiment.layout import Experiment


class Call(msgspec.Struct):
    options: dict[str, str] = {}  # those that the user gave, without the recipe's own
    corpus: str = ""
    recipe: str = ""  # its run.sh, if there was one


def _path(experiment: Experiment) -> Path:
    return experiment.exp / "log/calls.json"


def read_calls(experiment: Experiment) -> dict[int, Call]:
    try:
        return msgspec.json.decode(_path(experiment).read_bytes(), type=dict[int, Call])
    except (FileNotFoundError, NotADirectoryError, msgspec.DecodeError):
        return {}


def remember(experiment: Experiment, stages: Iterable[int], call: Call) -> None:
    write_atomically(_path(experiment), msgspec.json.encode(read_calls(experiment) | dict.fromkeys(stages, call)))


def recall(experiment: Experiment, first: int) -> Call:
    """What a run from the stage `first` takes over: the options on which the earlier stages' outputs depend."""
    call = read_calls(experiment).get(first - 1, Call()) if first > 1 else Call()
    earlier = (group for stage, groups in GROUPS_OF_STAGE.items() if stage < first for group in groups)
    names = {name for group in earlier for name in group.__struct_fields__}
    # Folds are often run one call at a time, and then scored together.
    if (
        first <= 4
        or not call.options
        or all(any(experiment.exp.glob(f"*/{fold.name}")) for fold in experiment.test_folds)
    ):
        names.discard("folds")
    return Call({name: text for name, text in call.options.items() if name in names}, call.corpus, call.recipe)


class Repeat(msgspec.Struct):
    """How to make a run's results again from nothing."""

    options: dict[str, str]
    call: Call | None

    @classmethod
    def of(cls, experiment: Experiment, made_with: dict[str, str]) -> "Repeat":
        texts = experiment.settings.texts | made_with
        first = read_calls(experiment).get(1)
        options = {name: text for name, text in texts.items() if name not in JobOptions.__struct_fields__}
        return cls(options, first and Call(corpus=first.corpus, recipe=first.recipe))

    def command(self, work_dir: Path) -> str:
        if not self.call:
            return ""
        words = [self.call.recipe] if self.call.recipe else ["paraling", "run"]
        words += ["--corpus", self.call.corpus] if self.call.corpus else []
        words += ["--work-dir", str(work_dir)]
        for name, text in sorted(self.options.items()):
            words += [f"{flag(name)}={text}"] if text.startswith("-") else [flag(name), text]
        return shlex.join(words)
