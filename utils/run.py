#!/usr/bin/env python3
"""Run a command, or an array of them, on this machine, as Kaldi's run.pl does.

usage: run.py [options] [JOB=1:N] <log file> <command>...

JOB is replaced by each job's number in the log's name and in the command. Arguments reach the command as they
are, but for the shell's |, <, >, >>, && and ;. Of the options, --max-jobs-run N limits how many jobs run at
once; a queue's options, such as --mem 4G, are accepted and have no effect.
"""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from paraling_cli.runners import Job, read_jobs


def run_job(job: Job, running: list[subprocess.Popen[bytes]]) -> int:
    log, line = job.log, job.shell_line
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("w", buffering=1, encoding="utf-8") as file:
        file.write(f"# {line}\n# Started at {time.ctime()}\n")
        process = subprocess.Popen(["bash", "-o", "pipefail", "-c", line], stdout=file, stderr=file)
        running.append(process)
        code = process.wait()
        if code < 0:
            hint = ", perhaps for lack of memory" if code == -signal.SIGKILL else ""
            file.write(f"# Stopped by {signal.Signals(-code).name}{hint}\n")
        file.write(f"# Ended (code {code}) at {time.ctime()}\n")
    return code


def main() -> int:
    options, jobs = read_jobs(__doc__)
    running: list[subprocess.Popen[bytes]] = []

    def stop(number: int, _frame: object) -> None:
        for process in running:
            process.terminate()
        os._exit(128 + number)

    signal.signal(signal.SIGINT, stop)
    signal.signal(signal.SIGTERM, stop)
    with ThreadPoolExecutor(int(options["--max-jobs-run"])) as pool:
        codes = list(pool.map(lambda job: run_job(job, running), jobs))
    if failed := [job.log for job, code in zip(jobs, codes, strict=True) if code]:
        print(f"run.py: {len(failed)} of {len(jobs)} jobs failed; see {failed[0]}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except OSError as error:
        sys.exit(f"run.py: {error}")
