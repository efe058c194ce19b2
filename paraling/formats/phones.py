"""Time-marked phones, as CTM and as Praat TextGrids."""

import math
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, repeat
from pathlib import Path
from typing import NamedTuple

from paraling.errors import UserError
from paraling.formats.tables import numbered_lines

SILENCE, FILLED_PAUSE = "sil", "<fp>"
# A quoted text or a number; comments and the indices in brackets are matched only to be passed over.
TEXTGRID_VALUE = re.compile(r"""("(?:[^"]|"")*"|(?<![^\s=])[+-]?\.?\d[\d.eE+-]*(?!\S))|!.*|\[[^]\n]*\]""")


class Phone(NamedTuple):
    start: float
    end: float
    label: str


def ctm_marks(phones: Iterable[Phone]) -> list[str]:
    """The lines of a CTM file, without the id that starts each."""
    return [f"1 {start:.3f} {end - start:.3f} {'_'.join(label.split())}" for start, end, label in phones]


def ctm_lines(key: str, phones: Iterable[Phone]) -> str:
    return "".join(f"{key} {mark}\n" for mark in ctm_marks(phones))


def read_ctm(path: Path) -> dict[str, list[Phone]]:
    """Lines of `id channel start duration label [confidence]`, by id and in time order."""
    phones = defaultdict(list)
    for number, line in numbered_lines(path):
        if line.startswith(";;"):
            continue
        try:
            key, _, start, duration, label, *_ = line.split()
            phone = Phone(float(start), float(start) + float(duration), label)
            valid = 0 <= phone.start <= phone.end < math.inf
        except ValueError:
            valid = False
        if not valid:
            raise UserError(f"{path}, line {number}: expected `id channel start duration label`, but found {line!r}.")
        phones[key].append(phone)
    return {key: sorted(marks) for key, marks in phones.items()}


def _interval_tiers(values: Iterator[str]) -> Iterator[tuple[str, list[Phone]]]:
    def text() -> str:
        return next(values)[1:-1].replace('""', '"').strip()

    def span() -> tuple[float, float]:
        return float(next(values)), float(next(values))

    if not text().startswith("ooTextFile") or text() != "TextGrid":
        raise ValueError("it does not start as one")
    span()
    for _ in range(int(next(values))):
        kind, name, _span, count = text(), text(), span(), int(next(values))
        if kind == "IntervalTier":
            yield name, [phone for _ in range(count) if (phone := Phone(*span(), text())).label]
        else:  # a time and a mark for each point
            for _ in range(count):
                float(next(values)), text()


def read_textgrid(path: Path) -> dict[str, list[Phone]]:
    """The labelled intervals of each interval tier. Praat's long and short formats have the same values in a row."""
    content = path.read_bytes()
    tiers: dict[str, list[Phone]] = {}
    try:
        text = content.decode("utf-16" if content.startswith((BOM_UTF16_BE, BOM_UTF16_LE)) else "utf-8-sig")
        values = (match[1] for match in TEXTGRID_VALUE.finditer(text) if match[1])
        for name, marks in _interval_tiers(chain(values, repeat(""))):
            tiers[f"{name}_{len(tiers) + 1}" if name in tiers else name] = sorted(marks)
    except ValueError as error:
        raise UserError(f"{path}: not a whole TextGrid in UTF-8 or UTF-16 ({error}).") from error
    return tiers


def write_textgrid(path: Path, tiers: Mapping[str, Iterable[Phone]], seconds: float) -> None:
    """Marks with one label that touch become one interval."""
    from praatio import textgrid

    grid = textgrid.Textgrid()
    for name, marks in tiers.items():
        intervals: list[Phone] = []
        for mark in marks:
            if intervals and (intervals[-1].end, intervals[-1].label) == (mark.start, mark.label):
                mark = mark._replace(start=intervals.pop().start)
            intervals.append(mark)
        grid.addTier(textgrid.IntervalTier(name, [each for each in intervals if each.label], 0, seconds))
    grid.save(str(path), "long_textgrid", includeBlankSpaces=True)
