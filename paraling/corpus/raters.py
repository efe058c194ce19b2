"""One target from the columns of several raters."""

from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase
from statistics import fmean, median

from paraling.errors import UserError, some_of
from paraling.formats.cells import column_key, parse_number
from paraling.targets.base import UNLABELLED
from paraling.targets.classes import Classes
from paraling.targets.kinds import Kind
from paraling.targets.numbers import Numbers, Ranks, spell_number

# The usual one comes first. A mean of ranks is no rank, and classes have no median.
RULES = {Classes.kind: ("vote",), Ranks.kind: ("median", "vote"), Numbers.kind: ("mean", "median", "vote")}


def rater_patterns(specs: Sequence[str], targets: Sequence[str]) -> dict[str, list[str]]:
    """From `target:column` pairs. A bare column serves the only target."""
    patterns: dict[str, list[str]] = {}
    for target, _, pattern in (spec.rpartition(":") for spec in specs):
        if target not in targets and (target or len(targets) > 1):
            raise UserError(f"--raters: start each column with one of --targets, as in {targets[0]}:{pattern}.")
        patterns.setdefault(target or targets[0], []).append(pattern)
    return patterns


def rater_columns(patterns: Sequence[str], columns: Sequence[str]) -> list[str]:
    """Those that the patterns match, in which * stands for any text."""
    found = []
    for pattern in patterns:
        as_key = "*".join(map(column_key, pattern.split("*")))
        if not (matching := [name for name in columns if fnmatchcase(column_key(name), as_key)]):
            raise UserError(f"--raters: the corpus has no column {pattern}. Its others are: {some_of(columns, 20)}.")
        found += matching
    if len(set(found)) < 2:
        raise UserError(f"--raters: {found[0]} is one rater's column. Name two or more, as in rater_*.")
    return sorted(set(found))


def combine(ratings: Sequence[str], kind: Kind, rule: str) -> str:
    """A tied vote gives no label, and a median between two ranks is the lower."""
    if not (given := [rating for rating in ratings if rating != UNLABELLED]):
        return UNLABELLED
    if rule == "vote":
        (winner, most), *others = Counter(given).most_common(2)
        return UNLABELLED if others and others[0][1] == most else winner
    if kind.name == Ranks.kind:
        return sorted(given, key=kind.order.index if kind.order else parse_number)[(len(given) - 1) // 2]
    numbers = list(map(parse_number, given))
    return spell_number(fmean(numbers) if rule == "mean" else median(numbers), 12)
