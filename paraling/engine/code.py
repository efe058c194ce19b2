"""A fingerprint of the code that makes an output: some modules, and all of ours that they import."""

import re
from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path

import xxhash

from paraling.engine.digests import digest_of

PACKAGE = Path(__file__).parents[1]
IMPORT = re.compile(rb"^ *from (paraling[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
# These decide what runs and where, and compute nothing. A task names the streams that it uses itself.
NOT_FOLLOWED = re.compile(
    r"paraling\.(engine\..*|conf|settings|errors|version|\w+\.registry|streams\.base|experiment\.(layout|step|groups))"
)


def _file_of(module: str) -> Path:
    return PACKAGE.parent / f"{module.replace('.', '/')}.py"


@cache
def _read(module: str) -> tuple[str, list[str]]:
    """The digest of its source, with any conf file or template of its name; and the modules that it imports."""
    path = _file_of(module)
    if not path.is_file():
        return "", []
    source = path.read_bytes()
    imported: list[str] = []
    for match in IMPORT.finditer(source):
        parent = match[1].decode()
        is_package = not _file_of(parent).is_file()
        imported += [f"{parent}.{name}" for name in re.findall(r"\w+", match[2].decode())] if is_package else [parent]
    beside = (file.read_bytes() for file in map(path.with_suffix, (".conf", ".html")) if file.is_file())
    return xxhash.xxh3_64_hexdigest(b"".join([source, *beside])), imported


def modules_of(things: Iterable[object]) -> tuple[str, ...]:
    """Those that define some functions, classes or objects."""
    names = set()
    for thing in things:
        while isinstance(thing, partial):
            thing = thing.func
        names.add(thing.__module__)
    return tuple(sorted(names))


@cache
def fingerprint(modules: tuple[str, ...]) -> str:
    digests, waiting = {}, list(modules)
    while waiting:
        if (module := waiting.pop()) not in digests:
            digests[module], imported = _read(module)
            waiting += [name for name in imported if not NOT_FOLLOWED.fullmatch(name)]
    return digest_of(digests)
