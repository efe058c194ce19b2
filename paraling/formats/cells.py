"""What the text of a table's cell means: a column's name, a number or a time."""

import re
import unicodedata

NO_TIME = ("", "nat", "nan", "na", "n/a", "none", "null", "<na>")
TIME_UNITS = {"ms": 0.001, "msec": 0.001, "s": 1, "sec": 1, "secs": 1, "second": 1, "seconds": 1}
FRACTION = r"(?:[.,]\d+)"
CLOCK = re.compile(rf"(?:(\d+) days?,? )?(\d+):([0-5]\d):([0-5]\d{FRACTION}?)")
MINUTES = re.compile(rf"()()(\d+):([0-5]\d{FRACTION})")
ISO_DURATION = re.compile(rf"p(?:(\d+)d)?t(?=\d)(?:(\d+)h)?(?:(\d+)m)?(?:(\d+{FRACTION}?)s)?")


def column_key(name: str) -> str:
    """Names that differ only in letter case, spacing or punctuation have one key."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", name).casefold()).strip("_")


def words_of(name: str) -> list[str]:
    """`Split_Set2` and `splitSet 2` are split, set and 2."""
    return re.findall(r"[^\W\d_]+|\d+", column_key(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def natural_order(name: str) -> list[tuple[str, int]]:
    """A key by which 2 comes before 10."""
    return [(text, int(number or -1)) for text, number in re.findall(r"(\D*)(\d{0,99})", name)]


def parse_number(cell: str) -> float:
    """With a decimal point or a decimal comma. Anything else raises ValueError."""
    cell = unicodedata.normalize("NFKC", cell).replace("\u2212", "-")
    if not re.fullmatch(r"[+-]?(\d{1,99}([.,]\d*)?|[.,]\d+)([eE][+-]?\d{1,2})?", cell):
        raise ValueError(f"{cell!r} is not a number")
    return float(cell.replace(",", "."))


def is_number(cell: str) -> bool:
    try:
        parse_number(cell)
    except ValueError:
        return False
    return True


def parse_seconds(cell: str, unit: float = 1) -> float | None:
    """None if the cell is empty. A bare number is in `unit` seconds.

    1:30 is refused, as a spreadsheet may have made either minutes or hours of it; 1:30.0 is minutes.
    """
    text = " ".join(cell.casefold().split())
    if text in NO_TIME:
        return None
    if match := CLOCK.fullmatch(text) or MINUTES.fullmatch(text) or ISO_DURATION.fullmatch(text):
        parts = zip((86400, 3600, 60, 1), match.groups(), strict=True)
        return round(sum(scale * parse_number(part or "0") for scale, part in parts), 9)
    if (match := re.fullmatch(r"(.*\d) ?([a-z]+)", text)) and match[2] in TIME_UNITS:
        return round(parse_number(match[1]) * TIME_UNITS[match[2]], 9)
    return round(parse_number(cell) * unit, 9)
