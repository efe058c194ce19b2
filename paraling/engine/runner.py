"""A step's way to run tasks: skip those that are current, and run the rest here or as jobs."""

import os
import shutil
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from paraling.engine.backups import naming_backups
from paraling.engine.digests import Digests
from paraling.engine.jobs import JobOptions, submit
from paraling.engine.lineage import Lineage
from paraling.engine.progress import Progress
from paraling.engine.tasks import Record, Task
from paraling.errors import UserError

Say = Callable[[str], None]


def say_aloud(message: str) -> None:
    print(message, flush=True)


def say_nothing(message: str) -> None:
    pass


class HasWork(Exception):
    """For a caller who only asks whether there is any."""


@dataclass(frozen=True)
class Caller:
    home: Path = field(default_factory=Path.cwd)  # where jobs run; any relative path of a task starts here too
    say: Say = say_aloud
    wants_notes: bool = True  # on inputs that were made with other options or code
    only_asks: bool = False


@dataclass
class Runner:
    """Whoever makes one must hold the lock of `output`."""

    name: str  # of the step
    output: Path  # the folder whose log/ it uses
    options: JobOptions
    caller: Caller = field(default_factory=Caller)
    before_work: Callable[[Lineage], None] | None = None  # called once, when the first inputs have been checked

    def say(self, message: str) -> None:
        self.caller.say(message)

    @cached_property
    def logs(self) -> Path:
        (logs := self.output.absolute() / "log").mkdir(parents=True, exist_ok=True)
        return logs

    @cached_property
    def digests(self) -> Digests:
        return Digests(self.logs / "digests.json")

    @cached_property
    def lineage(self) -> Lineage:
        return Lineage(self.digests)

    def require(self, path: Path) -> Path:
        """A file that an earlier step made, which this one is about to read."""
        if not path.is_file():
            raise UserError(f"There is no {path}. Run the earlier stages with the same options first.")
        self.lineage.check(os.path.abspath(path))
        return path

    def pending(self, tasks: Sequence[Task]) -> list[tuple[Task, Record]]:
        """Those that are not current, each with the record that it will get."""
        for path in dict.fromkeys(path for task in tasks for path in task.inputs):
            self.lineage.check(os.path.abspath(path))
        if call := self.before_work:
            self.before_work = None
            call(self.lineage)
        described = [(task, task.describe(self.digests, self.name)) for task in tasks]
        pending = [(task, record) for task, record in described if not task.is_current(record, self.digests)]
        self.digests.save()
        if pending and self.caller.only_asks:
            raise HasWork
        return pending

    def run(self, title: str, tasks: Sequence[Task], here: bool = False, quiet: bool = False) -> bool:
        """Runs those that are not current, as an array job or, if they are light, `here`; and says if any was not."""
        if not tasks:
            return False
        started = time.monotonic()
        if pending := self.pending(tasks):
            self.forget_lineage()
            with naming_backups(task.folder for task, _ in pending):
                if here:
                    self._run_here(pending)
                else:
                    self._submit(title, pending)
        if not quiet:
            done = f"made {len(pending)} of {len(tasks)} in {time.monotonic() - started:.1f} s"
            self.say(f"  {title}: {done if pending else 'up to date'}")
        return bool(pending)

    def forget_lineage(self) -> None:
        """It has read records that are about to change."""
        vars(self).pop("lineage", None)

    def _run_here(self, pending: list[tuple[Task, Record]]) -> None:
        from threadpoolctl import threadpool_limits

        with threadpool_limits(1):
            for task, record in pending:
                task.execute(record)

    def _submit(self, title: str, pending: list[tuple[Task, Record]]) -> None:
        for old in self.logs.glob("*.queue"):  # this also stops jobs that outlived a kill
            shutil.rmtree(old, ignore_errors=True)
        for old in self.logs.glob(f"{self.name}.*.log"):
            old.unlink()
        # Digits alone, as a runner would replace a chance "JOB" in the name.
        (queue := self.logs / f"{self.name}.{time.time_ns()}.queue").mkdir(0o700)
        try:
            progress = Progress(title, is_shown=self.caller.say is not say_nothing)
            submit(progress, pending, queue, self.logs / f"{self.name}.JOB.log", self.options, self.caller.home)
        finally:
            shutil.rmtree(queue, ignore_errors=True)
