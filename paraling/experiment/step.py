"""A step of an experiment. A recipe, the step's own script and `paraling.run` all run it in this one way."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from paraling.engine.jobs import JobOptions
from paraling.engine.lineage import Lineage
from paraling.engine.runner import Caller, Runner
from paraling.errors import some_of
from paraling.experiment.groups import as_flags, other_options
from paraling.experiment.layout import Experiment
from paraling.formats.archive import Archive
from paraling.types import Options

OWN_FOLDERS = ("data", "feats", "exp")


@dataclass(frozen=True)
class Step:
    name: str  # of its script and its logs
    function: Callable[..., None]  # of an Experiment, a Runner, and by name any folder that is not OWN_FOLDERS
    folders: str  # the names of those that it takes, with its output last
    groups: Sequence[type[Options]] = ()  # the options that its script takes

    @property
    def output(self) -> str:
        return self.folders.split()[-1]

    def run(self, experiment: Experiment, caller: Caller, **others: Path) -> None:
        """The caller holds the lock of its output."""

        def note(lineage: Lineage) -> None:
            if differing := other_options(lineage.options, experiment.settings):
                caller.say(f"  note: the inputs were made with {as_flags(differing)}")
            if steps := some_of(lineage.steps_of_other_code(), 3):
                caller.say(f"  note: the code of {steps} has changed since it ran. A run without --stage redoes it.")

        output = others.get(self.output) or getattr(experiment, self.output)
        runner = Runner(
            self.name, output, experiment.settings[JobOptions], caller, note if caller.wants_notes else None
        )
        self.function(experiment, runner, **others)


def archive_files(runner: Runner, scp: Path) -> list[Path]:
    """An scp that an earlier step made, and its arks."""
    return [runner.require(scp), *Archive(scp).arks()]
