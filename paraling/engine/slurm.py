"""Run a command, or an array of them, on Slurm, and wait. Interrupting it cancels the jobs.

usage: slurm.py [options] [JOB=1:N] <log file> <command>...

The arguments are those of run.py. --max-jobs-run N, --num-threads N and --gpu N mean what they do in Kaldi, and
--config FILE (by default conf/slurm.conf, if it exists) maps options to sbatch's as for Kaldi's slurm.pl. Any
other option, such as --mem 4G, --time=60 or -p short, goes to sbatch.
"""

import re
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

from paraling.engine.arrays import Array, run_as_program
from paraling.errors import UserError

DEFAULT_CONFIG = Path("conf/slurm.conf")
OWN_RULES = "command sbatch\noption num_threads=* --cpus-per-task=$0\noption gpu=0\noption gpu=* --gres=gpu:$0"
RULE = re.compile(r"command (?P<command>.+)|(?P<kind>option|default) (?P<name>[^=\s]+)=(?P<value>\S+)\s*(?P<flags>.*)")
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


def sbatch_command(array: Array) -> list[str]:
    options = dict(array.options)
    config = options.pop("config", DEFAULT_CONFIG if DEFAULT_CONFIG.is_file() else None)
    text = Path(config).read_text(encoding="utf-8") if config else OWN_RULES
    command, flags_of = [], {}
    for number, line in enumerate(text.splitlines(), 1):
        if not (line := line.partition("#")[0].strip()):
            continue
        if not (rule := RULE.fullmatch(line)):
            raise UserError(f"{config}, line {number}: expected `command`, `option` or `default`, but found {line!r}.")
        if rule["command"]:
            command = shlex.split(rule["command"])
        elif rule["kind"] == "default":
            options.setdefault(rule["name"].replace("_", "-"), rule["value"])
        else:
            flags_of[rule["name"].replace("_", "-"), rule["value"]] = shlex.split(rule["flags"])
    if not command:
        raise UserError(f"{config} has no line such as `command sbatch`.")
    for name, value in options.items():
        flags = flags_of.get((name, value), flags_of.get((name, "*"), [f"--{name}=$0"]))
        command += [flag.replace("$0", value) for flag in flags]
    return command + array.flags


def submit(array: Array) -> tuple[str, list[str]]:
    """The array's id, and the options by which squeue and scancel reach its cluster."""
    local = [sys.executable, "-P", "-m", "paraling.engine.local"]
    cases = (
        f"{number}) exec {shlex.join([*local, str(job.log), *job.words])} ;;"
        for number, job in enumerate(array.jobs, 1)
    )
    script = "\n".join(["#!/bin/sh", "case $SLURM_ARRAY_TASK_ID in", *cases, "esac", ""])
    program, *flags = sbatch_command(array)
    # A requeued job would find its task claimed, and so end without doing it.
    own = ["--parsable", "--no-requeue", "--output=/dev/null", f"--array=1-{len(array.jobs)}%{array.most_at_once}"]
    own.append(f"--job-name={array.jobs[0].log.name.partition('.')[0]}")
    done = subprocess.run(
        [program, *own, *flags], input=script, stdout=subprocess.PIPE, text=True, start_new_session=True
    )
    if done.returncode:
        raise UserError("sbatch refused the jobs.")
    number, _, cluster = done.stdout.strip().partition(";")
    return number, [f"--clusters={cluster}"] if cluster else []


def wait(array: str, cluster: list[str], count: int) -> dict[int, str]:
    """Each job's last state. Slurm forgets a job some minutes after it ends, so states are kept as they come."""
    states, pause = dict.fromkeys(range(1, count + 1), "PENDING"), FIRST_PAUSE
    while not ENDED.issuperset(states.values()):
        time.sleep(pause)
        pause = min(1.1 * pause, LONGEST_PAUSE)
        command = ["squeue", *cluster, "--noheader", "--array", "--states=all", f"--jobs={array}", "--format=%K %T"]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode and "Invalid job id" not in done.stderr:
            continue  # the controller is busy or restarting
        listed = dict(re.findall(r"(?m)^(\d+) (\w+)$", done.stdout))
        # A job that is cancelled while it waits may leave no record of its own.
        states |= {
            number: listed.get(str(number), "CANCELLED") for number, state in states.items() if state not in ENDED
        }
    return states


def run_on_slurm(array: Array) -> int:
    stopping = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
    for job in array.jobs:
        job.log.parent.mkdir(parents=True, exist_ok=True)
        job.log.unlink(missing_ok=True)
    signal.pthread_sigmask(signal.SIG_BLOCK, stopping)  # until there is an id to cancel
    name, cluster = submit(array)
    try:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, stopping)
        states = wait(name, cluster, len(array.jobs))
    except KeyboardInterrupt:
        signal.pthread_sigmask(signal.SIG_BLOCK, stopping)
        subprocess.run(["scancel", *cluster, name], start_new_session=True)
        raise
    failed = {number: state for number, state in states.items() if state != "COMPLETED"}
    for number, state in failed.items():
        log = array.jobs[number - 1].log
        with log.open("a", encoding="utf-8") as file:
            file.write(f"# Slurm job {name}_{number} ended as {state}\n")
        print(f"slurm.py: job {name}_{number} ended as {state}; see {log}", file=sys.stderr)
    return 1 if failed else 0


def main() -> None:
    run_as_program("slurm.py", __doc__, run_on_slurm)


if __name__ == "__main__":
    main()
