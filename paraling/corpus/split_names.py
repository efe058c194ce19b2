"""The names that people give to the training, development and test sets, and where they hide them."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

from paraling.formats.cells import column_key, words_of

WORDS = {
    "train": ("train", "training", "trainset", "trainingset", "trn"),
    "dev": ("dev", "devel", "develop", "development", "devset", "val", "valid", "validation", "valset"),
    "test": ("test", "testing", "testset", "tst", "eval", "evaluation", "evalset", "holdout", "heldout"),
}
SPLITS = {word: split for split, words in WORDS.items() for word in words}
WHOLE_NAMES = SPLITS | {"tr": "train", "te": "test", "hold_out": "test", "held_out": "test"}


def is_plain_split(name: str) -> bool:
    return column_key(name) in WHOLE_NAMES


@lru_cache(maxsize=4096)
def split_of(name: str) -> str | None:
    """Also of such names as Test1, train-clean-100 and cv_dev, if they name one split only."""
    if is_plain_split(name):
        return WHOLE_NAMES[column_key(name)]
    words = words_of(name)
    found = {SPLITS[word] for word in words if word in SPLITS}
    return found.pop() if len(found) == 1 and not {"no", "non", "not"}.intersection(words) else None


def look_like_splits(values: Iterable[str]) -> bool:
    """Whether most of them are short names of splits, and of more than one."""
    counts = Counter(filter(None, values))
    named = {value: split for value in counts if len(value.split()) <= 3 and (split := split_of(value))}
    return len(set(named.values())) > 1 and 2 * sum(counts[value] for value in named) > counts.total()


def splits_in_paths(paths: Sequence[Sequence[str]], taken: Sequence[Collection[str]]) -> list[str] | None:
    """For each path's parts, the one that names its split, or ""; or None if the paths hold no split.

    `taken` has the names that stand for something else in each, such as its speaker.
    """
    shared = 0
    while all(len(parts) > shared + 1 and parts[shared] == paths[0][shared] for parts in paths):
        shared += 1
    found = [
        next((part for part in parts[shared:] if part not in others and split_of(part)), "")
        for parts, others in zip(paths, taken, strict=True)
    ]
    splits = set(map(split_of, filter(None, found)))
    return found if "train" in splits and len(splits) > 1 else None
