"""Every kind of frame and every stream, by the name that options and folders use."""

from paraling.features.base import Extractor, Features
from paraling.features.boaw import BagOfAudioWords
from paraling.features.compare import Compare, Descriptors
from paraling.features.custom import Custom
from paraling.features.encoder import Encoder
from paraling.features.fisher import FisherVectors
from paraling.features.spectral import Fbank, Mfcc
from paraling.features.tempo.stream import Tempo
from paraling.features.text import Text
from paraling.features.thresholding import Thresholding
from paraling.features.voice import Voice

FRAMES: dict[str, type[Extractor]] = {"mfcc": Mfcc, "fbank": Fbank, "lld": Descriptors, "voice": Voice}

STREAMS: dict[str, type[Features]] = {
    "compare": Compare,
    "pt": Thresholding,
    "boaw": BagOfAudioWords,
    "fisher": FisherVectors,
    "encoder": Encoder,
    "tempo": Tempo,
    "text": Text,
    "custom": Custom,
}
