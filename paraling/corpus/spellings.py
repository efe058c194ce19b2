"""Names of speakers, classes and tasks that are, or may be, one name spelt in two ways, or no name at all."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from decimal import Decimal

NUMBER = re.compile(r"[+-]?(\d{1,99}([.,]\d*)?|[.,]\d+)(e[+-]?\d{1,2})?")
NEVER_A_NAME = {"nan", "n/a", "#n/a", "<na>", "null", "#value!", "#ref!", "#name?", "#div/0!", "\\n"}
PERHAPS_NO_CLASS = {"NA", "na", "None", "-", "--", ".", "missing"}
PERHAPS_NO_SPEAKER = {"na", "none", "-", "--", ".", "missing", "unknown", "unk"}


def _groups(names: Iterable[str], key: Callable[[str], object]) -> list[list[str]]:
    groups = defaultdict(list)
    for name in sorted(set(names)):
        groups[key(name)].append(name)
    return [group for group in groups.values() if len(group) > 1]


def _whole_number(name: str) -> str:
    """pandas writes 3 as 3.0 in a column that has a gap."""
    return re.sub(r"^([+-]?\d+)[.,]0+$", r"\1", name)


def _word(name: str) -> str:
    """Short codes, such as a and A, may differ on purpose."""
    if len(re.findall(r"[^\W\d_]", name)) < 3 and name.casefold() != "no":
        return _whole_number(name)
    return re.sub(r"(?<=[^\W\d_])[\s_-]+(?=[^\W\d_])", " ", name.casefold())


def mended(names: Iterable[str], are_words: bool) -> dict[str, str]:
    """For each name that is surely another, the spelling to keep: a whole number's shortest, a word's commonest."""
    counts = Counter(names)
    return {
        name: kept
        for group in _groups(counts, _word if are_words else _whole_number)
        for kept in [min(group, key=lambda name: (name != _whole_number(name), -counts[name], name != name.lower()))]
        for name in group
        if name != kept
    }


def _likeness(name: str) -> object:
    """All but letter case, accents, punctuation and leading zeros. Signs stay: B+ is not B-."""
    plain = re.sub("[\u0300-\u036f'\"]", "", unicodedata.normalize("NFKD", name)).casefold().replace("\u2212", "-")
    plain = {"false": "0", "true": "1"}.get(plain, plain)
    if NUMBER.fullmatch(plain):
        return Decimal(plain.replace(",", "."))
    plain = re.sub(r"(?<![\d.])0+(?=\d)", "", plain)
    plain = re.sub(r"(?<=\d)[\s_./-]+(?=\d)", "|", plain)
    return re.sub(r"[\s_.]|(?<=\w)\s*[/-]\s*(?=\w)", "", plain) or name


def spelt_alike(names: Iterable[str]) -> list[list[str]]:
    return _groups(names, _likeness)


def doubtful_speakers(names: Iterable[str]) -> list[str]:
    return sorted(name for name in set(names) if name.casefold() in NEVER_A_NAME | PERHAPS_NO_SPEAKER)


def doubtful_classes(labels: Collection[str]) -> list[str]:
    """Those that may mean "missing". NA can be a class, but only among words, and about as common as they."""
    counts = Counter(labels)
    signs = {"-", "--"} if any(name.startswith("+") for name in counts) else set()
    suspects = [name for name in counts if name.casefold() in NEVER_A_NAME or name in PERHAPS_NO_CLASS - signs]
    others = [name for name in counts if name not in suspects]
    usual = sum(counts[name] for name in others) / max(len(others), 1)
    among_numbers = all(NUMBER.fullmatch(name) for name in others)
    return sorted(
        name for name in suspects if name not in PERHAPS_NO_CLASS or among_numbers or counts[name] < 0.6 * usual
    )
