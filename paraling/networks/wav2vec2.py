"""The wav2vec 2.0 family, which includes HuBERT and WavLM."""

from collections.abc import Collection, Iterator
from typing import Any

import torch
from transformers import AutoModel

from paraling.formats.samples import SAMPLE_RATE
from paraling.networks.pretrained import load_front_end, load_weights
from paraling.types import Floats, State


class Wav2Vec2:
    longest = 20 * SAMPLE_RATE
    batch_samples = longest

    def __init__(
        self, model: str, config: Any, device: torch.device, dtype: torch.dtype, loader: Any = AutoModel
    ) -> None:
        self.normalize = load_front_end(model)
        self.shape = config.num_hidden_layers, config.hidden_size  # layers and units
        for_training = ("masked_spec_embed", "wav2vec2.masked_spec_embed")
        self.network = load_weights(loader, model, for_training, config=config, dtype=dtype).to(device)

    def precomputed(self) -> State:
        return {}

    def run(self, piece: Floats, **arguments: Any) -> Any:
        """One piece at a time: many of these models normalise over time, so padding would change the result."""
        values = self.normalize(piece, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_values
        return self.network(values.to(self.network.device, self.network.dtype), **arguments)

    def hidden_states(self, pieces: list[Floats], layers: Collection[int]) -> Iterator[dict[int, Floats]]:
        for piece in pieces:
            with torch.inference_mode():
                states = self.run(piece, output_hidden_states=True).hidden_states
            yield {layer: states[layer][0].float().cpu().numpy() for layer in layers}
