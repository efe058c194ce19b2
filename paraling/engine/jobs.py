"""Running tasks as an array job, through Kaldi's `$cmd JOB=1:N log command` contract.

The tasks go into a queue folder that only this user can write, and that lasts as long as the step. Each job runs on
one thread, so N jobs use N cores and no result depends on N.
"""

import json
import os
import pickle
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Literal

from paraling.engine.arrays import Job
from paraling.engine.local import LocalJob
from paraling.engine.progress import Progress
from paraling.engine.tasks import Record, Task
from paraling.errors import UserError
from paraling.types import Count, Options

IN_A_JOB = "PARALING_JOB"
THREAD_LIMITS = ("OMP", "MKL", "OPENBLAS", "RAYON")
OWN_VARIABLES = {f"{name}_NUM_THREADS": "1" for name in THREAD_LIMITS} | {"VECLIB_MAXIMUM_THREADS": "1", IN_A_JOB: "1"}
# Those that say where models are cached. A token is a secret, and is never written down.
PASSED_ON = re.compile(r"HOME|XDG_CACHE_HOME|(HF|HUGGINGFACE|TRANSFORMERS)_(?!.*TOKEN$).*")
OWN_RUNNERS = {"run.py": "local", "slurm.py": "slurm"}
MOST_MESSAGES, LOG_LINES = 20, 12


class JobOptions(Options, frozen=True):
    nj: Count | Literal["all"]
    cmd: str

    @property
    def jobs(self) -> int:
        if self.nj != "all":
            return self.nj
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _job_count(tasks: list[Task], options: JobOptions, is_local: bool) -> int:
    if options.nj == "all" and is_local and any(group.uses_gpu() for task in tasks for group in task.options):
        return 1  # each would load its own copy of a model onto the one GPU
    return min(options.jobs, len({task.team or task.record_path for task in tasks}))


def _start(runner: list[str], count: int, log: Path, queue: Path, home: Path) -> list[subprocess.Popen[bytes]]:
    words = [f"JOB=1:{count}", str(log), sys.executable, "-P", "-m", "paraling.engine.worker", str(queue)]
    if runner == ["run.py"]:
        logs = (log.with_name(log.name.replace("JOB", str(number))) for number in range(1, count + 1))
        return [LocalJob(Job(each, words[2:])) for each in logs]
    if runner[0] in ("run.py", "slurm.py"):
        runner = [sys.executable, "-P", "-m", f"paraling.engine.{OWN_RUNNERS[runner[0]]}", *runner[1:]]
    return [subprocess.Popen([*runner, *words], stdin=subprocess.DEVNULL, cwd=home)]


def submit(
    progress: Progress, pending: list[tuple[Task, Record]], queue: Path, log: Path, options: JobOptions, home: Path
) -> None:
    """`log` has JOB in its name. The jobs run in the folder `home`."""
    if not (runner := shlex.split(options.cmd)):
        raise UserError("--cmd is empty. Give a job runner, such as run.py.")
    pending = sorted(pending, key=lambda pair: -pair[0].weight)  # short tasks last, so that jobs end together
    tasks = [task for task, _ in pending]
    environment = {name: value for name, value in os.environ.items() if PASSED_ON.fullmatch(name)} | OWN_VARIABLES
    (queue / "environment.json").write_text(json.dumps([str(home), environment]), encoding="ascii")
    (queue / "tasks").write_bytes(pickle.dumps(pending))
    count = _job_count(tasks, options, Path(runner[0]).stem == "run")
    processes = _start(runner, count, log, queue, home)
    try:
        with progress:
            for process in processes:
                while process.poll() is None:
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(0.25)
                    done = sum(tasks[int(mark.stem)].weight for mark in queue.glob("*.done"))
                    progress.update(done, sum(task.weight for task in tasks))
    finally:
        for process in processes:
            process.terminate()
        codes = [process.wait() for process in processes]
    if any(codes) or len(list(queue.glob("*.done"))) < len(tasks):
        logs = [log.with_name(log.name.replace("JOB", str(job))) for job in range(1, count + 1)]
        raise UserError(_cause(queue, logs) or f"{options.cmd} did not finish its jobs.")


def _cause(queue: Path, logs: list[Path]) -> str:
    errors = (path.read_text(encoding="utf-8").splitlines() for path in sorted(queue.glob("*.error")))
    if messages := list(dict.fromkeys(line for lines in errors for line in lines)):
        rest = [f"and {len(messages) - MOST_MESSAGES} more, in {logs[0].parent}"] * (len(messages) > MOST_MESSAGES)
        return "\n".join(messages[:MOST_MESSAGES] + rest)
    if shutil.disk_usage(queue).free < 1 << 20:  # then a job cannot even write its message
        return f"{logs[0].parent}: No space left on device."
    for log in filter(Path.exists, logs):
        lines = log.read_text(encoding="utf-8", errors="replace").splitlines()
        if lines and not re.search(r"(code|status) 0\b", lines[-1]):
            return "\n".join([f"A job failed. The end of {log}:", *lines[-LOG_LINES:]])
    return ""
