"""Running tasks as an array job, through Kaldi's `$cmd JOB=1:N log command` contract.

The step writes a plan into a queue folder, and starts itself N times on it. Each job takes the next unclaimed
task, on one thread, so N jobs use N cores and no result depends on N.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import msgspec

from paraling.compute import DeviceOptions, explaining_a_full_gpu
from paraling.errors import UserError
from paraling_cli.conf import ROOT
from paraling_cli.options import JobOptions
from paraling_cli.progress import Progress
from paraling_cli.tasks import Record, Task

JOB_FLAG = "--job-of"
THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "RAYON_NUM_THREADS",
)
MOST_MESSAGES, LOG_LINES = 20, 12


class Plan(msgspec.Struct):
    cwd: str
    argv: list[str]
    title: str
    records: dict[str, Record]  # by the record path of each task to run


def explain(error: UserError | OSError | MemoryError) -> str:
    if isinstance(error, MemoryError):
        return "Out of memory. Fewer jobs (--nj) need less."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename or os.getcwd()}: {error.strerror}."
    return str(error)


def use_one_thread() -> None:
    from threadpoolctl import threadpool_limits

    os.environ.update(dict.fromkeys(THREAD_LIMITS, "1"))  # for libraries that load later, and for jobs
    threadpool_limits(1)


def read_plan(queue: Path) -> Plan:
    return msgspec.json.decode((queue / "plan.json").read_bytes(), type=Plan)


def work(queue: Path, plan: Plan, tasks: list[Task]) -> int:
    """One job. It goes on after a user's mistake, so that a run reports all bad files at once."""
    by_path = {str(task.record_path): task for task in tasks}
    status, claimed = 0, set()
    for index, (path, record) in enumerate(plan.records.items()):
        if (claim := queue / f"{by_path[path].team or index}.claimed") not in claimed:
            try:
                claim.mkdir()
            except FileExistsError:
                continue
            except FileNotFoundError:  # the step has ended
                return 1
            claimed.add(claim)
        print(f"{by_path[path].folder}: {by_path[path].name}", flush=True)
        try:
            with explaining_a_full_gpu():
                by_path[path].execute(record)
            (queue / f"{index}.done").touch()
        except (UserError, OSError, MemoryError) as error:
            print(explain(error), file=sys.stderr)
            (queue / f"{index}.error").write_text(explain(error), encoding="utf-8")
            if not isinstance(error, UserError):
                return 1
            status = 1
    return status


def submit(title: str, pending: list[tuple[Task, Record]], queue: Path, log: Path, options: JobOptions) -> None:
    """`log` has JOB in its name."""
    pending = sorted(pending, key=lambda pair: -pair[0].weight)  # short tasks last, so that jobs end together
    plan = Plan(os.getcwd(), sys.argv[1:], title, {str(task.record_path): record for task, record in pending})
    (queue / "plan.json").write_bytes(msgspec.json.encode(plan))
    jobs = min(options.jobs, len({task.team or task.record_path for task, _ in pending}))
    runner = shlex.split(options.cmd)
    if not runner:
        raise UserError("--cmd is empty. Give a job runner, such as run.py.")
    devices = (group for task, _ in pending for group in task.options if isinstance(group, DeviceOptions))
    if options.nj == "all" and Path(runner[0]).stem == "run" and any(group.uses_gpu() for group in devices):
        jobs = 1  # each would load its own copy of the model onto the one GPU
    if runner[0] in ("run.py", "slurm.py"):
        runner[:1] = [sys.executable, str(ROOT / "utils" / runner[0])]
    command = [
        *runner,
        f"JOB=1:{jobs}",
        str(log),
        sys.executable,
        os.path.abspath(sys.argv[0]),
        JOB_FLAG,
        str(queue),
    ]
    weights = [task.weight for task, _ in pending]
    with Progress(title) as progress, subprocess.Popen(command, stdin=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.25)
                progress.update(sum(weights[int(mark.stem)] for mark in queue.glob("*.done")), sum(weights))
        finally:
            process.terminate()
    if process.returncode or len(list(queue.glob("*.done"))) < len(pending):
        logs = [log.with_name(log.name.replace("JOB", str(job))) for job in range(1, jobs + 1)]
        raise UserError(_cause(queue, logs) or f"{shlex.join(runner)} did not finish its jobs.")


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
