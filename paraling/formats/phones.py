"""Time-marked phones, as CTM and as Praat TextGrids."""

import math
from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from paraling.errors import UserError
from paraling.formats.tables import numbered_lines

SILENCE, FILLED_PAUSE = "sil", "<fp>"


class Phone(NamedTuple):
    start: float
    end: float
    label: str


def ctm_lines(key: str, phones: Iterable[Phone]) -> str:
    return "".join(f"{key} 1 {start:.3f} {end - start:.3f} {'_'.join(label.split())}\n" for start, end, label in phones)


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


def read_textgrid(path: Path) -> dict[str, list[Phone]]:
    """The labelled intervals of each interval tier, from the long or the short format."""
    from praatio import textgrid
    from praatio.utilities.errors import PraatioException

    try:
        grid = textgrid.openTextgrid(str(path), False, reportingMode="silence", duplicateNamesMode="rename")
    except (PraatioException, ValueError, LookupError) as error:
        raise UserError(f"{path}: not a TextGrid in UTF-8 or UTF-16 that can be read ({error}).") from error
    tiers = (tier for tier in grid.tiers if isinstance(tier, textgrid.IntervalTier))
    return {tier.name: [Phone(*entry) for entry in tier.entries] for tier in tiers}


def write_textgrid(path: Path, tier: str, marks: list[Phone]) -> None:
    """Neighbours with one label become one interval."""
    from praatio import textgrid

    runs = [list(run) for _, run in groupby(marks, key=lambda mark: mark.label)]
    grid = textgrid.Textgrid()
    grid.addTier(textgrid.IntervalTier(tier, [(run[0].start, run[-1].end, run[0].label) for run in runs]))
    grid.save(str(path), "long_textgrid", includeBlankSpaces=True)
