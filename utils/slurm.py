#!/usr/bin/env python3
"""Run a command, or an array of them, on Slurm, and wait. Interrupting it cancels the jobs.

usage: slurm.py [options] [JOB=1:N] <log file> <command>...

The arguments are those of run.py. --max-jobs-run N, --num-threads N and --gpu N mean what they do in Kaldi;
any other `--name value`, such as --mem 4G, --time 60 or --partition short, goes to sbatch.
"""

import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

from paraling_cli.runners import Job, read_jobs

KALDI_OPTIONS = {"--num-threads": "--cpus-per-task=", "--gpu": "--gres=gpu:"}
ENDED = {
    "BOOT_FAIL",
    "CANCELLED",
    "COMPLETED",
    "DEADLINE",
    "FAILED",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "PREEMPTED",
    "TIMEOUT",
}
FIRST_PAUSE, LONGEST_PAUSE = 0.5, 10.0  # seconds between questions to the controller, which a whole lab shares


def submit(jobs: list[Job], options: dict[str, str]) -> str:
    local = [sys.executable, str(Path(__file__).with_name("run.py"))]
    cases = (
        f"{number}) exec {shlex.join([*local, str(job.log), *job.words])} ;;" for number, job in enumerate(jobs, 1)
    )
    script = "\n".join(["#!/bin/sh", "case $SLURM_ARRAY_TASK_ID in", *cases, "esac", ""])
    array = f"--array=1-{len(jobs)}%{options.pop('--max-jobs-run')}"
    flags = [
        KALDI_OPTIONS.get(name, f"{name}=") + value
        for name, value in options.items()
        if (name, value) != ("--gpu", "0")
    ]
    name = f"--job-name={jobs[0].log.name.partition('.')[0]}"
    # A requeued job would find its task claimed, and so end without doing it.
    command = ["sbatch", "--parsable", "--no-requeue", "--output=/dev/null", array, name, *flags]
    done = subprocess.run(command, input=script, stdout=subprocess.PIPE, text=True, start_new_session=True)
    if done.returncode:
        sys.exit("slurm.py: sbatch refused the jobs.")
    return done.stdout.strip().partition(";")[0]


def wait(array: str, count: int) -> dict[int, str]:
    """Each job's last state. Slurm forgets a job some minutes after it ends, so states are kept as they come."""
    states, pause = dict.fromkeys(range(1, count + 1), "PENDING"), FIRST_PAUSE
    while not ENDED.issuperset(states.values()):
        time.sleep(pause)
        pause = min(1.1 * pause, LONGEST_PAUSE)
        command = ["squeue", "--noheader", "--array", "--states=all", f"--jobs={array}", "--format=%K %T"]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode and "Invalid job id" not in done.stderr:
            continue  # the controller is busy or restarting
        listed = dict(line.split() for line in done.stdout.splitlines())
        # A job that is cancelled while it waits may leave no record of its own.
        states |= {
            number: listed.get(str(number), "CANCELLED") for number, state in states.items() if state not in ENDED
        }
    return states


def main() -> int:
    options, jobs = read_jobs(__doc__)
    stopping = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
    for each in stopping:
        signal.signal(each, signal.default_int_handler)
    for job in jobs:
        job.log.parent.mkdir(parents=True, exist_ok=True)
        job.log.unlink(missing_ok=True)
    signal.pthread_sigmask(signal.SIG_BLOCK, stopping)  # until there is an id to cancel
    array = submit(jobs, options)
    try:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, stopping)
        states = wait(array, len(jobs))
    except KeyboardInterrupt:
        signal.pthread_sigmask(signal.SIG_BLOCK, stopping)
        subprocess.run(["scancel", array], start_new_session=True)
        return 130
    failed = {number: state for number, state in states.items() if state != "COMPLETED"}
    for number, state in failed.items():
        with jobs[number - 1].log.open("a", encoding="utf-8") as log:
            log.write(f"# Slurm job {array}_{number} ended as {state}\n")
        print(f"slurm.py: job {array}_{number} ended as {state}; see {jobs[number - 1].log}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except OSError as error:
        sys.exit(f"slurm.py: {error}")
