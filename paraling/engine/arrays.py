"""The command line that every job runner takes, as Kaldi's run.pl does: [options] [JOB=1:N] <log> <command>..."""

import re
import shlex
import signal
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from paraling.errors import UserError, explain

OPERATORS = {"|", "<", ">", ">>", "&&", ";"}
RANGE = re.compile(r"(\w+)=(\d+)(?::(\d+))?")
USAGE = "usage: [options] [JOB=1:N] <log file> <command>..."


@dataclass(frozen=True)
class Job:
    log: Path
    words: list[str]

    @property
    def shell_line(self) -> str:
        return " ".join(word if word in OPERATORS else shlex.quote(word) for word in self.words)


@dataclass(frozen=True)
class Array:
    jobs: list[Job]
    options: dict[str, str]  # each `--name value` or `--name=value`, by its name without the dashes
    flags: list[str]  # short options with their values, and options that have none
    most_at_once: int


def read_array(words: list[str]) -> Array:
    words, options, flags = list(words), {}, []
    while words and words[0].startswith("-"):
        name, equals, value = (word := words.pop(0)).partition("=")
        attached = not name.startswith("--") and len(word) > 2
        if not equals and not attached and words and not words[0].startswith("-") and not RANGE.fullmatch(words[0]):
            value = words.pop(0)
        if name.startswith("--") and value:
            options[name[2:].replace("_", "-")] = value
        else:
            flags += [word, value] if value and not equals else [word]
    commands = [words]
    if words and (array := RANGE.fullmatch(words[0])):
        numbers = range(int(array[2]), int(array[3] or array[2]) + 1)
        commands = [[word.replace(array[1], str(number)) for word in words[1:]] for number in numbers]
    most = options.pop("max-jobs-run", str(len(commands)))
    if not commands or len(commands[0]) < 2 or not re.fullmatch(r"[1-9]\d*", most):
        raise UserError(USAGE)
    return Array([Job(Path(log), command) for log, *command in commands], options, flags, int(most))


def run_as_program(name: str, usage: str | None, run: Callable[[Array], int]) -> NoReturn:
    """A runner's whole process. A signal to stop reaches `run` as KeyboardInterrupt."""
    if sys.argv[1:2] in (["--help"], ["-h"]):
        print(usage)
        sys.exit()
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, signal.default_int_handler)
    try:
        sys.exit(run(read_array(sys.argv[1:])))
    except KeyboardInterrupt:
        sys.exit(130)
    except (UserError, OSError) as error:
        sys.exit(f"{name}: {explain(error)}")
