"""The command line that every job runner takes, as Kaldi's run.pl does: [options] [JOB=1:N] <log> <command>..."""

import re
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

OPERATORS = {"|", "<", ">", ">>", "&&", ";"}


@dataclass(frozen=True)
class Job:
    log: Path
    words: list[str]

    @property
    def shell_line(self) -> str:
        return " ".join(word if word in OPERATORS else shlex.quote(word) for word in self.words)


def read_jobs(usage: str | None) -> tuple[dict[str, str], list[Job]]:
    words, options = sys.argv[1:], {}
    if words[:1] in (["--help"], ["-h"]):
        print(usage)
        sys.exit()
    while len(words) > 1 and words[0].startswith("-"):
        options[words[0].replace("_", "-")], words = words[1], words[2:]
    jobs = [words]
    if words and (array := re.fullmatch(r"(\w+)=(\d+)(?::(\d+))?", words[0])):
        numbers = range(int(array[2]), int(array[3] or array[2]) + 1)
        jobs = [[word.replace(array[1], str(number)) for word in words[1:]] for number in numbers]
    if (
        not jobs
        or len(jobs[0]) < 2
        or not re.fullmatch(r"[1-9]\d*", options.setdefault("--max-jobs-run", str(len(jobs))))
    ):
        sys.exit(usage)
    return options, [Job(Path(log), command) for log, *command in jobs]
