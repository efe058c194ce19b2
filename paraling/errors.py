from collections.abc import Iterable


class UserError(Exception):
    """A fault in the user's files or options. Its message says where, what, and what to do."""


def some_of(items: Iterable[object], most: int = 5) -> str:
    """A list for a message: the first few items, and how many more there are."""
    names = [str(item) for item in items]
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
