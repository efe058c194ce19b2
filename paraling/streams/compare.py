"""The 6373 ComParE_2016 functionals, which openSMILE computes in the same pass as the `lld` frames."""

from paraling.streams.base import WHOLE, Read, Source, Stream
from paraling.types import Floats

FUNCTIONALS = Source("lld", "functionals")


class Compare(Stream):
    def frames(self) -> set[str]:
        return {FUNCTIONALS.extractor}

    def by_products(self) -> dict[str, Source]:
        return {self.name: FUNCTIONALS}

    def views(self) -> dict[str, Source]:
        return {self.name: FUNCTIONALS}

    def transform(self, read: Read) -> dict[str, list[Floats]]:
        return {WHOLE: read(FUNCTIONALS)}
