"""Whisper's encoder on an utterance's own length, and not on the 30 s to which it is normally padded.

Simply leaving the padding out is many times faster, but attention has learnt to rest on it, and the upper
layers lose their meaning. So the keys and values of 30 s of padding are computed once, and a weighted sample
of them joins every utterance's own.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import gelu, pad, scaled_dot_product_attention
from transformers.models.whisper.modeling_whisper import WhisperEncoder

from paraling.formats.samples import SAMPLE_RATE
from paraling.networks.pretrained import load_front_end, load_weights
from paraling.types import Floats, State

PADDING_LEVEL = -0.7  # of the normalised log-mel spectrum, beside speech at a usual level
PADDING_KEYS = 64
SPEECH_POSITIONS = 100  # padding seldom starts sooner than these 2 s
BLOCK_ROWS = 384

Attend = Callable[[Tensor, Tensor, Tensor], Tensor]


class Padding(NamedTuple):
    """A layer's sampled keys and values, and the log of how many positions each stands for."""

    keys: Tensor
    values: Tensor
    log_weights: Tensor

    @classmethod
    def sample(cls, queries: Tensor, keys: Tensor, values: Tensor) -> "Padding":
        """Systematic sampling in proportion to the attention received, for each head."""
        logits = queries[:, :, : 4 * SPEECH_POSITIONS : 2].float() @ keys.float().mT / keys.shape[-1] ** 0.5
        received = logits.softmax(-1).mean(2)[..., SPEECH_POSITIONS:] + 1e-12
        received /= received.sum(-1, keepdim=True)
        quantiles = (torch.arange(PADDING_KEYS, device=keys.device) + 0.5) / PADDING_KEYS
        chosen = torch.searchsorted(received.cumsum(-1), quantiles.repeat(*received.shape[:2], 1))
        log_weights = -(PADDING_KEYS * received.gather(-1, chosen)).log()[:, :, None].to(keys.dtype)
        rows = SPEECH_POSITIONS + chosen[..., None]
        return cls(keys.take_along_dim(rows, 2), values.take_along_dim(rows, 2), log_weights)

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor, share: float) -> Tensor:
        """`share` is how much of the window is padding."""
        bias = pad(self.log_weights + float(np.log(max(share, 1e-30))), (keys.shape[2], 0))
        keys, values = torch.cat([keys, self.keys], 2), torch.cat([values, self.values], 2)
        return scaled_dot_product_attention(queries, keys, values, bias)


def _in_blocks(function: Callable[[Tensor], Tensor], rows: Tensor) -> Tensor:
    # Blocks of one shape take one path through the matrix library, so a row's result, to the last bit,
    # does not depend on the rest of the batch.
    return torch.cat([function(block) for block in rows.split(BLOCK_ROWS)])


class Whisper:
    def __init__(
        self, model: str, config: Any, device: torch.device, dtype: torch.dtype, precomputed: State | None
    ) -> None:
        self.spectra = load_front_end(model)
        renaming = {r"^(model\.)?encoder\.": ""}
        self.encoder = load_weights(WhisperEncoder, model, config=config, dtype=dtype, key_mapping=renaming).to(device)
        self.device, self.dtype = device, dtype
        self.shape = len(self.encoder.layers), config.d_model  # layers and units
        self.positions = config.max_source_positions
        self.longest = self.spectra.n_samples
        if precomputed:
            parts = (torch.from_numpy(precomputed[name]).to(device, dtype) for name in Padding._fields)
            self.paddings = list(map(Padding, *parts))
        else:
            self.paddings = self._sample_paddings(config.num_mel_bins)

    def _sample_paddings(self, bands: int) -> list[Padding]:
        paddings = []

        def remember(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
            paddings.append(Padding.sample(queries, keys, values))
            return scaled_dot_product_attention(queries, keys, values)

        silence = self._embed(torch.full((1, bands, 2 * self.positions), PADDING_LEVEL))
        for _ in self._layers([silence], lambda *_: remember):
            pass
        return paddings

    def precomputed(self) -> State:
        by_layer = zip(Padding._fields, zip(*self.paddings, strict=True), strict=True)
        return {name: torch.stack(layers).float().cpu().numpy() for name, layers in by_layer}

    def _embed(self, spectrum: Tensor) -> Tensor:
        frames = gelu(self.encoder.conv2(gelu(self.encoder.conv1(spectrum.to(self.device, self.dtype)))))[0].T
        return frames + self.encoder.embed_positions.weight[: len(frames)]

    def _layers(self, inputs: list[Tensor], attend: Callable[[int, int], Attend]) -> Iterator[Sequence[Tensor]]:
        """The utterances lie end to end, with no padding between them; only attention tells them apart."""
        lengths = [len(frames) for frames in inputs]
        hidden = pad(torch.cat(inputs), (0, 0, 0, -sum(lengths) % BLOCK_ROWS))
        yield inputs
        for index, layer in enumerate(self.encoder.layers):
            attention = layer.self_attn
            normed = _in_blocks(layer.self_attn_layer_norm, hidden)
            projected = [
                _in_blocks(linear, normed) for linear in (attention.q_proj, attention.k_proj, attention.v_proj)
            ]
            mixed = torch.zeros_like(hidden)
            for end, length in zip(np.cumsum(lengths), lengths, strict=True):
                heads = [
                    part[end - length : end].view(1, length, attention.num_heads, -1).transpose(1, 2)
                    for part in projected
                ]
                mixed[end - length : end] = attend(index, length)(*heads)[0].transpose(0, 1).flatten(1)
            hidden = hidden + _in_blocks(attention.out_proj, mixed)
            feed_forward = torch.nn.Sequential(layer.final_layer_norm, layer.fc1, layer.activation_fn, layer.fc2)
            hidden = hidden + _in_blocks(feed_forward, hidden)
            yield hidden[: sum(lengths)].split(lengths)

    def hidden_states(self, pieces: list[Floats]) -> Iterator[Sequence[Tensor]]:
        """For the embedding and then each layer, the frames of every piece."""

        def attend(layer: int, length: int) -> Attend:
            share = min(1, (self.positions - length) / (self.positions - SPEECH_POSITIONS))
            return lambda *heads: self.paddings[layer].attend(*heads, share=share)  # type: ignore[misc]

        spectra = (
            self.spectra(piece, sampling_rate=SAMPLE_RATE, padding="longest", return_tensors="pt") for piece in pieces
        )
        return self._layers([self._embed(spectrum.input_features) for spectrum in spectra], attend)
