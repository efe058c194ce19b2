"""The sizes and weights of a Whisper model's encoder, without transformers."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any

import msgspec

from paraling.errors import UserError
from paraling.formats.samples import SAMPLE_RATE
from paraling.networks.pretrained import CONFIG, read_json, require_our_rate
from paraling.networks.weights import open_tensors
from paraling.networks.whisper.network import Sizes, weight_shapes
from paraling.networks.whisper.spectrum import HOP, WINDOW
from paraling.types import Floats

PREFIXES = ("model.encoder.", "encoder.", "")  # as the classes of transformers save it


def read_sizes(model: str, config: dict[str, Any], depth: int | None) -> Sizes:
    front_end = read_json(model, "preprocessor_config.json")
    require_our_rate(model, front_end.get("sampling_rate", SAMPLE_RATE))
    if (front_end.get("n_fft", WINDOW), front_end.get("hop_length", HOP)) != (WINDOW, HOP):
        raise UserError(f"{model} does not take Whisper's usual spectrum, of {WINDOW} samples every {HOP}.")
    try:
        sizes = msgspec.convert(config, Sizes)
    except msgspec.ValidationError as error:
        raise UserError(f"{model}: its {CONFIG} is not that of a usual Whisper model: {error}.") from error
    return msgspec.structs.replace(sizes, layers=min(depth or sizes.layers, sizes.layers))


def open_weights(model: str, sizes: Sizes) -> AbstractContextManager[Mapping[str, Floats]]:
    return open_tensors(model, weight_shapes(sizes), PREFIXES)
