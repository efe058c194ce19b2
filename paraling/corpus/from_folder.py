"""A corpus described by the paths of its files."""

import re
from collections import Counter
from pathlib import Path

import msgspec

from paraling.corpus.columns import Column, Columns
from paraling.corpus.entries import Description, ImportOptions
from paraling.corpus.from_columns import describe
from paraling.corpus.split_names import is_plain_split, split_of
from paraling.errors import Problem, UserError, some_of
from paraling.formats.audio_files import list_folder
from paraling.formats.sheets import TABLE_SUFFIXES

PATH = "the audio file"  # no field of a pattern can have this name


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


def _default_pattern(names: list[str]) -> re.Pattern[str]:
    """A folder for each class, under one for each split if there are any."""
    tops = {name.partition("/")[0] for name in names}
    splits = set(map(split_of, tops)) - {None}
    by_split = all(map(is_plain_split, tops)) or ("train" in splits and len(splits) > 1)
    return re.compile("^(?P<split>[^/]+)/(?P<label>[^/]+)/" if by_split else "^(?P<label>[^/]+)/")


def _refuse_split_lists(folder: Path, others: list[Path]) -> None:
    lists = [
        file.name
        for file in others
        if file.suffix.lower() in (".txt", ".lst", ".list", *TABLE_SUFFIXES)
        and file.parent == folder
        and split_of(file.stem)
    ]
    if lists:
        raise UserError(
            f"{folder}: {some_of(lists)} may hold the corpus's own split. Describe the corpus in a table with a column "
            "`split`, or give --split-column '' to do without it."
        )


def read_folder_corpus(folder: Path, options: ImportOptions, targets: tuple[str, ...]) -> Description:
    """The fields of each path are read as the columns of a table are."""
    listing = list_folder(folder := folder.absolute())
    if not listing.audio:
        raise UserError(f"{folder} has no audio files, and no wav.scp.")
    files = {file.relative_to(folder).as_posix(): file for file in listing.audio}
    regex = compile_pattern(options.pattern) if options.pattern else _default_pattern(list(files))
    if lacking := [f"{{{target}}}" for target in targets if target not in regex.groupindex]:
        raise UserError(f"--pattern must say where {some_of(lacking)} is, as in '{{speaker}}/{{label}}_*'.")
    stems = {name: name.removesuffix(file.suffix) for name, file in files.items()}
    matches = {name: match for name in files if (match := regex.search(stems[name]) or regex.search(name))}
    uses = Counter(stems[name] for name in matches)

    description = Description()
    if matches:
        fields = [
            Column(field, [(match[field] or "").strip() for match in matches.values()]) for field in regex.groupindex
        ]
        roles = {f"{role}_column": role for role in ("speaker", "label", "start", "end", "text")}
        roles |= {f"{role}_column": role if role in regex.groupindex else "" for role in ("task", "recording")}
        roles |= {"path_column": PATH, "split_column": "split" if options.split_column else ""}
        columns = Columns(
            str(folder), [Column(PATH, list(matches)), *fields], msgspec.structs.replace(options, **roles)
        )
        description = describe(columns, list(matches), folder, targets, listed=False)
        description.account[0] = f"{len(matches)} audio files. {description.account[0].replace(f', path = {PATH}', '')}"
        if options.split_column and not {"split", "fold"} & columns.taken.keys():
            _refuse_split_lists(folder, listing.others)
    fault = f"its path does not match {options.pattern!r}" if options.pattern else "it is not in the folder of a class"
    advice = "Give a --pattern that fits every file, such as '{speaker}/{label}_*'."
    description.problems += [Problem(name, fault, advice) for name in files if not uses[stems[name]]]
    remarks = {
        "Left out, as they are hidden or no audio": [path.relative_to(folder).as_posix() for path in listing.others],
        "Left out, as the pattern takes another format of them": [
            name for name in files if name not in matches and uses[stems[name]]
        ],
        "Each counts, though they differ only in format (a suffix in --pattern takes one)": [
            name for name in matches if uses[stems[name]] > 1
        ],
    }
    description.account += [f"{remark}: {some_of(names)}" for remark, names in remarks.items() if names]
    return description
