"""A corpus described by the paths of its files."""

import os
import re
from pathlib import Path

from paraling.corpus.entries import GROUPINGS, SPLITS, Entry
from paraling.errors import Problem, UserError, some_of

# Some of these cannot be read. They are listed so that they are reported, and not passed over.
AUDIO_SUFFIXES = {
    ".wav",
    ".flac",
    ".ogg",
    ".oga",
    ".opus",
    ".mp3",
    ".sph",
    ".nist",
    ".aif",
    ".aiff",
    ".au",
    ".m4a",
    ".aac",
    ".wma",
    ".webm",
}


def audio_under(folder: Path) -> list[Path]:
    """Hidden files, such as those that macOS leaves beside each file, are no audio."""
    files, visited = [], set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        again = os.path.realpath(parent) in visited
        visited.add(os.path.realpath(parent))
        folders[:] = [] if again else sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        files += [Path(parent, name) for name in sorted(names) if not again and not name.startswith(".")]
    return [file for file in files if file.suffix.lower() in AUDIO_SUFFIXES]


def compile_pattern(pattern: str) -> re.Pattern[str]:
    """`{name}` runs to the next `/`, or to the character that follows it in the pattern; `*` and `**` skip."""
    regex = pattern
    if "(?P<" not in pattern:
        regex, pieces = "", re.split(r"(\{\w+\}|\*\*/|\*\*|\*)", pattern.replace("\\", "/"))
        for index, piece in enumerate(pieces):
            if index % 2 == 0:
                regex += re.escape(piece)
            elif piece.startswith("*"):
                regex += {"*": "[^/]*", "**": ".*", "**/": "(?:.*/)?"}[piece]
            elif f"(?P<{piece[1:-1]}>" in regex:
                regex += f"(?P={piece[1:-1]})"
            else:
                regex += f"(?P<{piece[1:-1]}>[^/{re.escape(pieces[index + 1][:1].strip('.'))}]+)"
        regex = f"(?:^|/){regex}$"
    try:
        return re.compile(regex, re.IGNORECASE)
    except re.error as error:
        raise UserError(f"--pattern {pattern!r} cannot be read: {error}.") from error


def read_folder_corpus(folder: Path, pattern: str, targets: tuple[str, ...]) -> tuple[list[Entry], list[Problem]]:
    files = audio_under(folder.absolute())
    if not files:
        raise UserError(f"{folder} has no audio files, and no wav.scp.")
    names = [file.relative_to(folder.absolute()).as_posix() for file in files]
    if pattern:
        regex = compile_pattern(pattern)
    else:
        by_split = all(name.partition("/")[0].casefold() in SPLITS for name in names)
        regex = re.compile("^" + "(?P<split>[^/]+)/" * by_split + "(?P<label>[^/]+)/")
    if lacking := [f"{{{target}}}" for target in targets if target not in regex.groupindex]:
        raise UserError(f"--pattern must say where {some_of(lacking)} is, as in '{{speaker}}/{{label}}_*'.")
    entries, problems = [], []
    for file, name in zip(files, names, strict=True):
        if match := regex.search(name.removesuffix(file.suffix)) or regex.search(name):
            found = match.groupdict("")
            labels = {target: found[target] for target in targets}
            entries.append(Entry(name, file, labels, {key: found[key].strip() for key in GROUPINGS if key in found}))
        else:
            fault = f"its path does not match {pattern!r}" if pattern else "it is not in the folder of a class"
            problems.append(
                Problem(name, fault, "Give a --pattern that fits every file, such as '{speaker}/{label}_*'.")
            )
    return entries, problems
