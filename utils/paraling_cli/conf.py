"""Conf files: `--name=value` lines with `#` comments. conf/defaults has each option's default and help."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from pathlib import Path

from paraling.errors import UserError
from paraling.formats.tables import numbered_lines

ROOT = Path(__file__).parents[2]
LINE = re.compile(r"""--([\w-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|(.*?))\s*(?:(?<=\s)#.*)?""")


@dataclass(frozen=True)
class Setting:
    text: str
    origin: str
    comment: str = ""


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def read_conf(path: Path) -> dict[str, Setting]:
    settings = {}
    comment: list[str] = []
    previous = 0
    for number, line in numbered_lines(path):
        if number > previous + 1:  # a blank line ends a comment
            comment = []
        previous = number
        if line.startswith("#"):
            comment.append(line.lstrip("# "))
        elif match := LINE.fullmatch(line):
            value = match[2] or match[3] or match[4] or ""
            settings[match[1].replace("-", "_")] = Setting(value, f"{path}, line {number}", " ".join(comment))
            comment = []
        else:
            raise UserError(f"{path}, line {number}: expected --name=value, but found {line!r}.")
    return settings


@cache
def defaults() -> dict[str, Setting]:
    files = sorted((ROOT / "conf/defaults").glob("*.conf"))
    return {name: setting for path in files for name, setting in read_conf(path).items()}


def unknown_option(name: str) -> str:
    guesses = get_close_matches(name, defaults(), n=1)
    return f"unknown option {flag(name)}." + "".join(f" Did you mean {flag(guess)}?" for guess in guesses)
