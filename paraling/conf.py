"""Conf files: `--name=value` lines with `#` comments. conf/defaults has each option's default and help."""

import re
import shlex
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from pathlib import Path

from paraling.errors import UserError
from paraling.formats.tables import numbered_lines

# The folder of conf/, steps/ and path.sh: the checkout, or a wheel's copy of them.
_IN_A_WHEEL = Path(__file__).parents[1] / "paraling_cli/share"
ROOT = _IN_A_WHEEL if _IN_A_WHEEL.is_dir() else Path(__file__).parents[1]
LINE = re.compile(r"""--([\w-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|(.*?))\s*(?:(?<=\s)#.*)?""")


@dataclass(frozen=True)
class Setting:
    text: str
    origin: str
    comment: str = ""


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def spell(value: object) -> str:
    """A value of a record, as a conf file has it."""
    if isinstance(value, list | tuple):
        return " ".join(shlex.quote(word) if re.search(r"[\s'\"]", word) else word for word in map(spell, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def _conf_line(name: str, text: str) -> str:
    plain = "#" not in text and not text.startswith(("'", '"'))
    quote = "" if plain else "'" if '"' in text else '"'
    return f"{flag(name)}={quote}{text}{quote}\n"


def conf_text(texts: dict[str, str]) -> str:
    return "".join(_conf_line(name, text) for name, text in sorted(texts.items()))


def find_conf(path: Path, *folders: Path) -> Path:
    """As given, or else under one of `folders` or the toolkit, so that conf/paper.conf works from anywhere.

    A bare name, such as `paper`, is that of a file in conf/.
    """
    places = (folder / name for name in (path, f"conf/{path}.conf") for folder in (Path(), *folders, ROOT))
    return next((place for place in places if place.exists() and not place.is_dir()), path)


def read_conf(path: Path, within: tuple[Path, ...] = ()) -> dict[str, Setting]:
    """A line `--config=FILE` reads that file in its place."""
    if path.resolve() in within:
        raise UserError(f"{path} includes itself.")
    settings: dict[str, Setting] = {}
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
            if match[1] == "config":
                settings |= read_conf(find_conf(Path(value), path.parent), (*within, path.resolve()))
            else:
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
