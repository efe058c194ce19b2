"""Every kind of frame, by the name that options and folders use."""

from paraling.frames.base import Extractor
from paraling.frames.descriptors import Descriptors
from paraling.frames.spectral import Fbank, Mfcc
from paraling.frames.voice import Voice
from paraling.settings import options_of

FRAMES: dict[str, type[Extractor]] = {"mfcc": Mfcc, "fbank": Fbank, "lld": Descriptors, "voice": Voice}


def frame_extractor(kind: str) -> Extractor:
    return FRAMES[kind](options_of(FRAMES[kind].options_type), kind)
