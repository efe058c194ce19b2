"""What the report says about an exported model on another corpus."""

from collections.abc import Mapping
from functools import cached_property

from paraling.evaluation.results import Result
from paraling.formats.audio import AudioSource
from paraling.formats.markup import Rows
from paraling.report.sections import Exhibits, Section


class ModelSection(Section):
    is_of_training = False

    def __init__(self, results: list[Result], protocol: str, sources: Mapping[str, AudioSource]) -> None:
        super().__init__(results[0].target, results, 1, Exhibits({}, {}, {}, sources))
        self._protocol = protocol

    @property
    def protocol(self) -> str:
        return f"{self._protocol} {self.headline.use_of_test_audio}"

    @cached_property
    def systems(self) -> Rows:
        """Without the columns that only training fills."""
        columns = (column for column in zip(*super().systems, strict=True) if any(column[1:]))
        return list(zip(*columns, strict=True))
