"""Progress with the time left: a bar on a terminal, and now and then a plain line in a log."""

import sys
import time
from typing import Self

SECONDS_BETWEEN_LINES = 20


class Progress:
    def __init__(self, title: str, is_shown: bool = True) -> None:
        from tqdm import tqdm

        self.title, self.is_shown = title, is_shown
        layout = "  {desc} {percentage:3.0f}% |{bar}| {elapsed}, {remaining} left"
        self.bar = tqdm(
            desc=title, total=1, bar_format=layout, leave=False, disable=None if is_shown else True, smoothing=0
        )
        self.started = self.last_line = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.bar.close()

    def update(self, done: float, total: float) -> None:
        share = min(1, done / total) if total else 0
        now = time.monotonic()
        if not self.bar.disable:
            self.bar.n = share
            self.bar.refresh()
        elif self.is_shown and share and now - self.last_line > SECONDS_BETWEEN_LINES:
            self.last_line = now
            left = self.bar.format_interval((now - self.started) * (1 - share) / share)
            print(f"  {self.title}: {share:.0%}, {left} left", file=sys.stderr, flush=True)
