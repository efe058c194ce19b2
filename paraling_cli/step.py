"""The frame of every step: parse options, skip what is current, run the rest, and report failures plainly."""

import argparse
import os
import shutil
import signal
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from paraling.compute import explaining_a_full_gpu
from paraling.errors import UserError
from paraling.formats.archive import Archive
from paraling.types import Options
from paraling_cli import jobs
from paraling_cli.backups import naming_backups
from paraling_cli.digests import Digests
from paraling_cli.options import JobOptions, Parser, settings_of
from paraling_cli.tasks import Lineage, Record, Task, as_recorded

FOLDERS = {
    "corpus": "the corpus",
    "data": "the folder of data directories: all/ and one for each fold",
    "feats": "the folder of features that need no fitting",
    "chunks": "a data directory of chunks",
    "labelled": "a data directory of speech with phone labels",
    "phones": "the labels: a CTM file, or a folder of TextGrids",
    "recognizer": "the folder to write",
    "exp": "the experiment's folder",
}


@contextmanager
def plain_failures(program: str | None = None) -> Iterator[None]:
    """Ends the program with a message, not a traceback, for whatever is not a fault in the code."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    program = program or Path(sys.argv[0]).name
    try:
        with explaining_a_full_gpu():
            yield
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os._exit(0)
    except (UserError, OSError, MemoryError) as error:
        sys.exit(f"{program}: {jobs.explain(error)}")
    except KeyboardInterrupt:
        print(f"\n{program}: interrupted. The same command resumes.", file=sys.stderr)
        sys.exit(130)


class Step:
    """A step's arguments, and its way to run tasks. The last folder argument is its output."""

    def __init__(self, args: argparse.Namespace, output: Path, queue: Path | None) -> None:
        self.args, self.settings = args, settings_of(args)
        self.name = Path(sys.argv[0]).stem
        self.logs = output / "log"
        self.queue = queue  # set in a job
        self.noted = False

    @cached_property
    def digests(self) -> Digests:
        self.logs.mkdir(parents=True, exist_ok=True)
        return Digests(self.logs / "digests.json")

    @cached_property
    def lineage(self) -> Lineage:
        return Lineage(self.digests)

    def say(self, message: str) -> None:
        if self.queue is None:
            print(message, flush=True)

    def require(self, path: Path) -> Path:
        """A file that an earlier step made, which this one is about to read."""
        if not path.is_file():
            raise UserError(f"There is no {path}. Run the earlier stages with the same options first.")
        if self.queue is None:
            self.lineage.check(os.path.abspath(path))
        return path

    def archive_files(self, scp: Path) -> list[Path]:
        return [self.require(scp), *Archive(scp).arks()]

    def run(self, title: str, tasks: list[Task], here: bool = False, quiet: bool = False) -> None:
        """Run those of `tasks` that are not current: as an array job or, if they are light, `here`."""
        if self.queue is not None:
            if (plan := jobs.read_plan(self.queue)).title == title:
                sys.exit(jobs.work(self.queue, plan, tasks))
            return
        if not tasks:
            return
        started = time.monotonic()
        for path in dict.fromkeys(path for task in tasks for path in task.inputs):
            self.lineage.check(os.path.abspath(path))
        self._note_other_options()
        described = [(task, task.describe(self.digests)) for task in tasks]
        pending = [(task, record) for task, record in described if not task.is_current(record, self.digests)]
        self.digests.save()
        if pending:
            jobs.use_one_thread()
            vars(self).pop("lineage", None)  # it has read records that are about to change
            with naming_backups(task.folder for task, _ in pending):
                self._execute(title, pending, here)
        if not quiet:
            done = f"made {len(pending)} of {len(tasks)} in {time.monotonic() - started:.1f} s"
            self.say(f"  {title}: {done if pending else 'up to date'}")

    def _execute(self, title: str, pending: list[tuple[Task, Record]], here: bool) -> None:
        if here:
            for task, record in pending:
                task.execute(record)
        else:
            with self._new_queue() as queue:
                jobs.submit(title, pending, queue, self.logs / f"{self.name}.JOB.log", self.settings[JobOptions])

    @contextmanager
    def _new_queue(self) -> Iterator[Path]:
        from filelock import FileLock, Timeout

        try:
            with FileLock(self.logs / f"{self.name}.lock", timeout=0):
                for old in self.logs.glob(f"{self.name}.*.queue"):  # this also stops jobs that outlived a kill
                    shutil.rmtree(old, ignore_errors=True)
                for old in self.logs.glob(f"{self.name}.*.log"):
                    old.unlink()
                # Digits alone, as a runner would replace a chance "JOB" in the name.
                queue = self.logs / f"{self.name}.{time.time_ns()}.queue"
                queue.mkdir()
                try:
                    yield queue
                finally:
                    shutil.rmtree(queue, ignore_errors=True)
        except Timeout as error:
            raise UserError(
                f"Another run is working in {self.logs.parent}. Wait for it, or use another folder."
            ) from error

    def other_options(self) -> list[str]:
        """Those with which the inputs checked so far were made, where this run has others."""
        from paraling_cli.groups import ALL_GROUPS

        return self.lineage.differences(as_recorded(self.settings[group] for group in ALL_GROUPS))

    def _note_other_options(self) -> None:
        if self.args.config and not self.noted:
            self.noted = True
            if differences := self.other_options():
                self.say(f"  note: the inputs were made with {' '.join(differences)}")


def run_step(
    main: Callable[[Step], None],
    description: str | None,
    folders: str,
    groups: Iterable[type[Options]] = (),
    config: Path | None = None,
) -> None:
    """`folders` names the positional arguments, from FOLDERS. `config` is read before any --config."""
    with plain_failures():
        argv, queue = sys.argv[1:], None
        if argv[:1] == [jobs.JOB_FLAG]:
            queue = Path(argv[1]).absolute()
            plan = jobs.read_plan(queue)
            os.chdir(plan.cwd)
            argv = plan.argv
            jobs.use_one_thread()
        parser = Parser(description, [*groups, JobOptions])
        for name in folders.split():
            parser.add_argument(name, type=Path, help=FOLDERS[name])
        args = parser.read([f"--config={config}", *argv] if config else argv)
        main(Step(args, getattr(args, folders.split()[-1]), queue))
