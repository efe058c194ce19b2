"""The columns that say which stretch of its file a row is."""

import re
from contextlib import suppress
from functools import partial
from itertools import combinations
from statistics import median

from paraling.corpus.columns import Column, Columns, spread
from paraling.corpus.recordings import Recordings
from paraling.errors import UserError
from paraling.formats.audio import MAX_OVERSHOOT
from paraling.formats.cells import NO_TIME, parse_seconds

WORDS = {
    "start": "start|begin|beginning|onset|from|[tx]min",
    "offset": "offset",
    "end": "end|stop|finish|to|until|[tx]max",
    "duration": "duration|dur|length|len",
}
UNITS = {"ms|msecs?|millis|milliseconds?": 0.001, "us|microseconds?": 1e-6, "ns|nanoseconds?": 1e-9, "minutes?": 60}
TIME = "time|timestamp|ts|t|s|secs?|seconds?|hh|mm|ss"
FILLER = f"({TIME}|{'|'.join(UNITS)}|samples?|frames?|seg|segment|utt|utterance|clip|chunk|turn|speech|audio|in|at)"
BEFORE_A_UNIT = f"(_|time|{'|'.join(WORDS.values())})"
DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d\d")
SHORTEST, SAME_LENGTH = 0.1, 0.15  # seconds
ADVICE = "A time is a number of seconds, h:mm:ss, or m:ss.0."


def _is_named(column: Column, role: str) -> bool:
    return column.is_named(f"{FILLER}{{0,3}}({WORDS[role]}){FILLER}{{0,5}}")


def _may_hold_times(column: Column) -> bool:
    """Not words, as an `onset` that is bulbar or spinal, and not dates."""
    cells = [cell for cell in column.values if cell.casefold() not in NO_TIME]
    return not cells or any(re.search(r"\d", cell) and not DATE.match(cell) for cell in cells)


class Spans:
    """Called with a row's index, it gives its start and end in seconds, or raises ValueError."""

    def __init__(self, columns: Columns, recordings: Recordings) -> None:
        self.columns, self.recordings, self.remark = columns, recordings, ""
        self._take_columns()
        if self._are_cut_already():
            names = [columns.taken.pop(role).name for role in ("start", "end", "duration") if role in columns.taken]
            self.remark = f"{' and '.join(names)} span as much as each file lasts, so the files are cut already"
        elif {"start", "end"} & columns.taken.keys():
            self._refuse_half_a_pair()
        if not self.remark and not {"start", "end"} & columns.taken.keys():
            self._refuse_unused_times()

    def _take_columns(self) -> None:
        columns = self.columns
        for role in "start", "end":
            columns.take_role(role, partial(_is_named, role=role), _may_hold_times)
        # An offset is where a segment ends if it has an onset, and otherwise where it starts.
        role = "end" if "start" in columns.taken else "start"
        if role not in columns.taken and not columns.is_given(role):
            columns.take_one(
                role, [each for each in columns.free() if _is_named(each, "offset") and _may_hold_times(each)]
            )
        if len({"start", "end"} & columns.taken.keys()) == 1 or columns.is_given("duration"):
            columns.take_role("duration", lambda column: _is_named(column, "duration"), _may_hold_times)
        for role in {"start", "end", "duration"} & columns.taken.keys():
            if {"frame", "frames"}.intersection((column := columns.taken[role]).words):
                columns.suspect([column], "a time, but in frames of an unknown length", "Convert it to seconds.")

    def _seconds(self, column: Column | None, row: int) -> float | None:
        if column is None:
            return None
        unit: float = 1
        if {"sample", "samples"}.intersection(column.words):
            unit = 1 / shape.rate if (shape := self.recordings.shape(row)) else 1
        elif "ss" not in column.words:  # ELAN's ss.msec is in seconds
            unit = next((UNITS[name] for name in UNITS if re.search(f"{BEFORE_A_UNIT}({name})$", column.key)), 1)
        return -1 if column.cells[row] == "-1" else parse_seconds(column.cells[row], unit)

    def __call__(self, row: int) -> tuple[float, float]:
        start, end, duration = (
            self._seconds(self.columns.taken.get(role), row) for role in ("start", "end", "duration")
        )
        if start is None and (end or duration) and (column := self.columns.taken.get("start")) and column.cells[row]:
            raise ValueError(f"its start is {column.cells[row]!r}")
        if duration is not None and start is None and end is not None:
            start = round(end - duration, 9)
        elif duration not in (None, -1) and end is None:
            end = round((start or 0) + (duration or 0), 9)
        return start or 0.0, -1.0 if end is None else float(end)

    def _are_cut_already(self) -> bool:
        """Such times refer to the recording from which the files were cut."""
        if "start" not in self.columns.taken or self.recordings.repeat:
            return False
        as_long, beyond = [], []
        for row in spread(self.recordings.found):
            with suppress(ValueError):
                start, end = self(row)
                if shape := self.recordings.shape(row):
                    as_long.append(abs(end - start - shape.seconds) < SAME_LENGTH)
                    beyond.append(start > SAME_LENGTH)
        return any(beyond) and sum(as_long) >= 0.9 * len(as_long)

    def _refuse_half_a_pair(self) -> None:
        roles = [role for role in ("start", "end", "duration") if role in self.columns.taken]
        if len(roles) > 1 or self.columns.is_given(lacking := "end" if roles == ["start"] else "start"):
            return
        column = self.columns.taken[roles[0]]
        with suppress(ValueError):
            if not any(parse_seconds(cell) for cell in column.values):
                return
        whole = "run to the end" if lacking == "end" else "start at the beginning"
        raise UserError(
            f"{self.columns.source}: `{column.name}` is half a pair of times. Name the other with --{lacking}-column "
            f"or --duration-column, or give --{lacking}-column '' to {whole} of each file. "
            f"If it is no time in the audio, give --other-columns {column.key}."
        )

    def _times_within_files(self, column: Column) -> list[float] | None:
        """Some rows' values in seconds, if all can be times in them."""
        times = []
        for row in spread(self.recordings.found):
            try:
                seconds = self._seconds(column, row)
            except ValueError:
                return None
            if shape := self.recordings.shape(row):
                if seconds is None or not 0 <= seconds <= shape.seconds + MAX_OVERSHOOT:
                    return None
                times.append(seconds)
        return times if any(times) else None

    def _refuse_unused_times(self) -> None:
        if self.columns.is_given("start") or self.columns.is_given("end"):
            return
        remedy = "Name them with --start-column and --end-column or --duration-column."
        free = self.columns.free()[:200]
        timed = {column: times for column in free if (times := self._times_within_files(column))}
        fractional = [column for column, times in timed.items() if any(time % 1 for time in times)]
        bounds = "|".join(WORDS[role] for role in ("start", "offset", "end"))
        if named := [column for column in fractional if any(re.fullmatch(bounds, word) for word in column.words)]:
            self.columns.suspect(named, "times in the audio", remedy)
        lengths = [
            shape.seconds
            for row in spread(self.recordings.found if timed else [])
            if (shape := self.recordings.shape(row))
        ]
        for first, second in combinations(timed, 2):
            gaps = [end - start for start, end in zip(timed[first], timed[second], strict=True)]
            # Whole numbers in order, such as a take and a rating, are too common to doubt.
            neighbours = free.index(second) == free.index(first) + 1 and {first, second} & set(fractional)
            reach = median(end / length for end, length in zip(timed[second], lengths, strict=True))
            if min(gaps) >= SHORTEST and (self.recordings.repeat or (neighbours and reach > 0.5)):
                self.columns.suspect([first, second], "a start and an end", remedy)
