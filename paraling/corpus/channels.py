"""The column that says which channel of its file a row is."""

import re
from collections import defaultdict

from paraling.corpus.columns import Column, Columns
from paraling.corpus.recordings import Recordings
from paraling.errors import UserError
from paraling.formats.audio import CHANNEL_NAMES

NAME = "(audio|mic|speaker)?(channel|chan|ch)(id|index|idx|no|nr|number|selector|name)?|track"
ALL_CHANNELS = ("", "-1", "all", "both", "mix", "mixed", "average", "mono", "stereo")
ADVICE = "A channel is left or right, A or B, or a number."


def _bare(cell: str) -> str:
    return re.sub(r"^ch(an(nel)?)?[\s_-]*|\.0+$", "", cell.casefold())


def _names_a_channel(cell: str) -> bool:
    return _bare(cell) in CHANNEL_NAMES or bool(re.fullmatch(r"\d\d?", _bare(cell)))


class Channels:
    """Called with a row's index, it gives its channel from 0, or None for all of them; or raises ValueError."""

    def __init__(self, columns: Columns, recordings: Recordings) -> None:
        self.columns, self.recordings = columns, recordings
        self.column = columns.take_role("channel", lambda column: column.is_named(NAME), self._fits)
        self.first = self._first_number(self.column) if self.column else 0
        if not self.column and not columns.is_given("channel") and recordings.repeat:
            for column in filter(self._tells_sides_apart, columns.free()):
                columns.suspect([column], "the channel of each row", "Name it with --channel-column.")

    def _count(self, row: int) -> int:
        return shape.channels if (shape := self.recordings.shape(row)) else 1

    def _fits(self, column: Column) -> bool:
        """Not a `channel` that is telephone or studio, nor one from which the files were made."""
        return any(_names_a_channel(cell) and self._count(row) > 1 for row, cell in enumerate(column.cells))

    def _tells_sides_apart(self, column: Column) -> bool:
        values = {cell.casefold() for cell in column.values}
        sides = values <= {"l", "r", "left", "right"} or values <= {"a", "b"}
        if not sides and not all(cell.startswith("ch") and _names_a_channel(cell) for cell in values):
            return False
        of_file = defaultdict(set)
        for path, cell in zip(self.recordings.paths, column.cells, strict=True):
            of_file[path].add(cell)
        return any(len(of_file[path]) > 1 and self._count(row) > 1 for row, path in enumerate(self.recordings.paths))

    def _first_number(self, column: Column) -> int:
        if (given := self.columns.options.first_channel) != "auto":
            return given
        numbers = {
            row: int(text) for row, cell in enumerate(column.cells) if re.fullmatch(r"\d\d?", text := _bare(cell))
        }
        if not numbers or 0 in numbers.values():
            return 0
        if 0 < sum(number == self._count(row) for row, number in numbers.items()) < len(numbers):
            return 1
        raise UserError(
            f"{self.columns.source}: `{column.name}` may count channels from 0 or from 1. Say which with "
            f"--first-channel. If it names no channel, give --other-columns {column.key}."
        )

    def __call__(self, row: int) -> int | None:
        if not self.column or (count := self._count(row)) == 1 or _bare(cell := self.column.cells[row]) in ALL_CHANNELS:
            return None
        if _names_a_channel(cell):
            index = CHANNEL_NAMES[_bare(cell)] if _bare(cell) in CHANNEL_NAMES else int(_bare(cell)) - self.first
            if 0 <= index < count:
                return index
        raise ValueError(f"{cell!r} is none of its file's {count} channels")
