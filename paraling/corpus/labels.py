"""A target's labels in a corpus: their kind, their one spelling, and the ratings that they come from."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Literal

from paraling.corpus.data_dir import RESERVED_NAMES, Tables
from paraling.corpus.raters import RULES, combine, rater_columns, rater_patterns
from paraling.corpus.spellings import mended
from paraling.errors import Problem, UserError, some_of
from paraling.formats.cells import is_number, parse_number
from paraling.settings import Names
from paraling.targets.base import UNLABELLED
from paraling.targets.classes import Classes
from paraling.targets.kinds import NO_NUMBER, Kind
from paraling.targets.numbers import Numbers
from paraling.types import Options

MOST_CLASSES = 100
MISSING_CODES = {"-9", "-99", "-999", "-9999", "99", "999", "9999"}
THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")


class TargetOptions(Options, frozen=True):
    rank_order: Names
    raters: tuple[str, ...]
    combine_raters: Literal["auto", "mean", "median", "vote"]


@dataclass
class Labels:
    name: str
    kind: Kind
    table: dict[str, str] = field(default_factory=dict)
    ratings: Tables = field(default_factory=dict)  # by column
    rule: str = ""  # that combines them
    is_combined: bool = False  # or else the target has a column of its own
    unreadable: list[Problem] = field(default_factory=list)  # each at an utterance's id

    def cleaned(self, column: str, table: Mapping[str, str]) -> dict[str, str]:
        spelling = {label: self.kind.clean(label) for label in set(table.values())}
        if self.kind.name == Numbers.kind:
            fault, advice = "is not a number", "Leave a cell empty if its value is missing."
        else:
            fault = "is not in --rank-order" if self.kind.order else "is not a number"
            advice = "List ranks that are words from the lowest up, as in --rank-order 'none mild severe'."
        self.unreadable += [
            Problem(key, f"its {column} {label!r} {fault}", advice)
            for key, label in sorted(table.items())
            if spelling[label] is None
        ]
        with_commas = [key for key, label in sorted(table.items()) if "," in label and not self.kind.has_names]
        plain = any(is_number(label) and "," not in label and parse_number(label) for label in spelling)
        if with_commas and plain and all(THOUSANDS.fullmatch(table[key]) for key in with_commas):
            fault = f"in its {column} {table[with_commas[0]]!r}, the comma may mark thousands or a fraction"
            self.unreadable.append(Problem(with_commas[0], fault, "Write such numbers with a point, or with no mark."))
        return {key: spelling[label] or UNLABELLED for key, label in table.items()}

    def is_rated(self, key: str) -> bool:
        """Whether it has a label, or would have but for a tied vote."""
        return any(table[key] != UNLABELLED for table in (self.table, *self.ratings.values()))

    def strata(self, keys: Sequence[str]) -> list[str]:
        """Each one's class, or range of values."""
        target = self.kind.target(labels := [self.table[key] for key in keys])
        bands = target.bands
        places = target.band_of(target.encode(labels))
        return [label if label == UNLABELLED else bands[place] for label, place in zip(labels, places, strict=True)]

    @property
    def values(self) -> set[str]:
        return set(self.table.values()) - {UNLABELLED}

    @property
    def other_kinds(self) -> str:
        """Advice, where classes might be meant as numbers."""
        if self.kind.name != Classes.kind or not all(map(is_number, self.values)):
            return ""
        return f"If these are ratings or amounts, give --targets {self.name}:ordinal or {self.name}:continuous."

    @property
    def noun(self) -> str:
        return "classes" if self.kind.name == Classes.kind else "different values"

    def summary(self, keys: Sequence[str]) -> str:
        counts = Counter(self.table[key] for key in keys)
        lacking = counts.pop(UNLABELLED, 0)
        if self.kind.name == Numbers.kind and counts:
            numbers = list(map(parse_number, counts.elements()))
            shown = [f"from {min(numbers):g} to {max(numbers):g}", f"mean {fmean(numbers):.4g}"]
        else:
            shown = [f"{name} {counts[name]}" for name in self.kind.target(counts).names] if counts else []
        remarks = [] if self.kind.name == Classes.kind else [self.kind.name]
        if self.ratings:
            remarks.append(f"{self.rule} of {some_of(self.ratings)}" if self.is_combined else "its own column")
        title = f"{self.name} ({'; '.join(remarks)})" if remarks else self.name
        return f"{title}: {some_of([f'{UNLABELLED} {lacking}', *shown] if lacking else shown, 12)}"

    def missing_codes(self) -> dict[str, str]:
        """Numbers such as -99 that lie far from all others, as statistics programs write a gap; and where they are."""
        if self.kind.has_names:
            return {}
        tables = self.ratings.values() if self.is_combined else (self.table, *self.ratings.values())
        first = {label: key for table in tables for key, label in sorted(table.items(), reverse=True)}
        others = [parse_number(label) for label in first.keys() - MISSING_CODES - {UNLABELLED}] or [0]
        low, high = min(others), max(others)
        return {
            code: first[code]
            for code in sorted(first.keys() & MISSING_CODES)
            if int(code) < min(0, low - (high - low) / 2) or int(code) > 2 * high - low
        }

    def problems(self, speakers: Mapping[str, str]) -> Iterator[Problem]:
        """Those that make it pointless to look at folds."""
        count = len(self.values)
        if self.other_kinds and count > max(20, min(len(self.table) / 10, 30)):
            # They are ids of classes, unless some are too rare to be learnt from one speaker and tested on another.
            people = Counter(label for label, _ in {(label, speakers[key]) for key, label in self.table.items()})
            if min(people[name] for name in self.values) < 2:
                yield Problem(self.name, f"its {count} different numbers do not look like classes", self.other_kinds)
                return
        if self.kind.name == Classes.kind and not 2 <= count <= MOST_CLASSES:
            yield Problem(self.name, f"it has {count} class(es), and needs 2 to {MOST_CLASSES}", self.other_kinds)
        elif count < 2:
            yield Problem(self.name, f"it has {count} value(s), and needs two or more")


def _from_raters(name: str, mark: str, tables: Tables, columns: list[str], options: TargetOptions) -> Labels:
    """Unmarked, ratings that are numbers are continuous, unless they are voted on."""
    ratings = {column: tables[f"utt2{column}"] for column in columns}
    keys = dict.fromkeys(key for name in ("utt2origin", "utt2spk") for key in tables.get(name, {}))
    cells = [cell for table in ratings.values() for cell in table.values()]
    own = tables.get(f"utt2{name}") if options.combine_raters == "auto" else None
    are_numbers = all(is_number(cell) or NO_NUMBER.fullmatch(cell) for cell in set(cells))
    if not mark and are_numbers and options.combine_raters != "vote":
        mark = Numbers.kind
    kind = Kind.of(mark, cells, options.rank_order)
    rules = RULES[kind.name]
    rule = rules[0] if options.combine_raters == "auto" else options.combine_raters
    if rule not in rules:
        raise UserError(f"--combine-raters: a {rule} gives no {kind.name} target, as {name} is. Try {rules[0]}.")
    labels = Labels(name, kind, rule=rule)
    spelling = mended(cells, are_words=True) | dict.fromkeys(("NA", "nan", "NaN", "N/A", "#N/A"), UNLABELLED)
    for column, table in ratings.items():
        given = {key: table.get(key, UNLABELLED) for key in keys}
        labels.ratings[column] = labels.cleaned(column, {key: spelling.get(cell, cell) for key, cell in given.items()})
    if own:
        labels.table = labels.cleaned(name, own)
    else:
        by_rater, labels.is_combined = labels.ratings.values(), True
        labels.table = {key: combine([table[key] for table in by_rater], kind, rule) for key in keys}
    return labels


def read_labels(tables: Tables, marks: Mapping[str, str], options: TargetOptions) -> dict[str, Labels]:
    """`marks` has each target's kind, or nothing where its labels decide that."""
    patterns, found = rater_patterns(options.raters, list(marks)), {}
    columns = [name[4:] for name in tables if name.startswith("utt2") and name[4:] not in {*RESERVED_NAMES, *marks}]
    for name, mark in marks.items():
        if name in patterns:
            found[name] = _from_raters(name, mark, tables, rater_columns(patterns[name], columns), options)
        else:
            table = tables[f"utt2{name}"]
            found[name] = labels = Labels(name, Kind.of(mark, table.values(), options.rank_order))
            labels.table = labels.cleaned(name, table)
    return found
