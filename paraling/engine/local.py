"""Run a command, or an array of them, on this machine, as Kaldi's run.pl does.

usage: run.py [options] [JOB=1:N] <log file> <command>...

JOB is replaced by each job's number in the log's name and in the command. Arguments reach the command as they
are, but for the shell's |, <, >, >>, && and ;. Of the options, --max-jobs-run N limits how many jobs run at
once; a queue's options, such as --mem 4G, are accepted and have no effect.
"""

import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress

from paraling.engine.arrays import OPERATORS, Array, Job, run_as_program


class LocalJob(subprocess.Popen[bytes]):
    """A job on this machine, whose log says how it ended."""

    def __init__(self, job: Job) -> None:
        job.log.parent.mkdir(parents=True, exist_ok=True)
        self.log, self.is_logged = job.log, False
        needs_shell = OPERATORS.intersection(job.words) or not shutil.which(job.words[0])
        command = ["bash", "-o", "pipefail", "-c", job.shell_line] if needs_shell else job.words
        with job.log.open("w", encoding="utf-8", errors="surrogateescape") as file:
            print(f"# {job.shell_line}\n# Started at {time.ctime()}", file=file, flush=True)
            super().__init__(command, stdin=subprocess.DEVNULL, stdout=file, stderr=file)

    def wait(self, timeout: float | None = None) -> int:
        code = super().wait(timeout)
        if not self.is_logged:
            self.is_logged = True
            with suppress(OSError), self.log.open("a", encoding="utf-8") as file:  # the disk may be full
                if code < 0:
                    hint = ", perhaps for lack of memory" if code == -signal.SIGKILL else ""
                    file.write(f"# Stopped by {signal.Signals(-code).name}{hint}\n")
                file.write(f"# Ended (code {code}) at {time.ctime()}\n")
        return code


def run_locally(array: Array) -> int:
    started: list[LocalJob] = []
    running: list[LocalJob] = []
    try:
        for job in array.jobs:
            while len(running := [each for each in running if each.poll() is None]) >= array.most_at_once:
                time.sleep(0.01)
            started.append(LocalJob(job))
            running.append(started[-1])
        failed = [each.log for each in started if each.wait()]
    finally:
        for each in started:
            each.terminate()
    if failed:
        print(f"run.py: {len(failed)} of {len(started)} jobs failed; see {failed[0]}", file=sys.stderr)
    return 1 if failed else 0


def main() -> None:
    run_as_program("run.py", __doc__, run_locally)


if __name__ == "__main__":
    main()
