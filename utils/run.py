#!/usr/bin/env python3
"""Run a command, or an array of them, on this machine, as Kaldi's run.pl does.

usage: run.py [options] [JOB=1:N] <log file> <command>...

JOB is replaced by each job's number in the log's name and in the command. Arguments reach the command as they
are, but for the shell's |, <, >, >>, && and ;. Of the options, --max-jobs-run N limits how many jobs run at
once; a queue's options, such as --mem 4G, are accepted and have no effect.
"""

import os
import re
import shlex
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

OPERATORS = {"|", "<", ">", ">>", "&&", ";"}


def run_job(log: Path, words: list[str], running: list[subprocess.Popen[bytes]]) -> int:
    line = " ".join(word if word in OPERATORS else shlex.quote(word) for word in words)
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


def main(words: list[str]) -> int:
    if words[:1] in (["--help"], ["-h"]):
        print(__doc__)
        return 0
    options = {}
    while len(words) > 1 and words[0].startswith("-"):
        options[words[0].replace("_", "-")], words = words[1], words[2:]
    jobs = [words]
    if words and (array := re.fullmatch(r"(\w+)=(\d+)(?::(\d+))?", words[0])):
        numbers = range(int(array[2]), int(array[3] or array[2]) + 1)
        jobs = [[word.replace(array[1], str(number)) for word in words[1:]] for number in numbers]
    limit = options.get("--max-jobs-run", str(len(jobs)))
    if not jobs or len(jobs[0]) < 2 or not re.fullmatch(r"[1-9]\d*", limit):
        sys.exit(__doc__)

    running: list[subprocess.Popen[bytes]] = []

    def stop(number: int, _frame: object) -> None:
        for process in running:
            process.terminate()
        os._exit(128 + number)

    signal.signal(signal.SIGINT, stop)
    signal.signal(signal.SIGTERM, stop)
    with ThreadPoolExecutor(int(limit)) as pool:
        codes = list(pool.map(lambda job: run_job(Path(job[0]), job[1:], running), jobs))
    if failed := [job[0] for job, code in zip(jobs, codes, strict=True) if code]:
        print(f"run.py: {len(failed)} of {len(jobs)} jobs failed; see {failed[0]}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except OSError as error:
        sys.exit(f"run.py: {error}")
