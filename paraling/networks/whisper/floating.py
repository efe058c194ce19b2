"""The encoder in float32 or bfloat16, run by torch on a processor or a GPU."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from paraling.formats.samples import SAMPLE_RATE
from paraling.networks.whisper.network import NORM_EPSILON, Sizes, embed, hidden_states
from paraling.networks.whisper.padding import PARTS, as_state, log_shares, sample_layer, silent_spectrum
from paraling.networks.whisper.spectrum import DECADES, HOP, LONGEST, POWER_FLOOR, WINDOW, mel_filters
from paraling.types import Floats, State

BLOCK_ROWS = 384

Attend = Callable[[int, Tensor, Tensor, Tensor], Tensor]  # in a layer, of one utterance's queries, keys and values


def _in_blocks(function: Callable[[Tensor], Tensor], rows: Tensor) -> Tensor:
    # Blocks of one shape take one path through the matrix library, so a row's result, to the last bit,
    # does not depend on the rest of the batch.
    return torch.cat([function(block) for block in rows.split(BLOCK_ROWS)])


class Batch:
    """One pass over some utterances. They lie end to end, and only attention tells them apart."""

    def __init__(self, weights: Mapping[str, Tensor], sizes: Sizes, attend: Attend) -> None:
        self.weights, self.sizes, self._attend = weights, sizes, attend
        self.lengths: list[int] = []

    def run(self, spectra: list[Tensor]) -> Iterator[Sequence[Tensor]]:
        """For the embedding and then each layer, the frames of every utterance."""
        inputs = [embed(self, spectrum) for spectrum in spectra]
        self.lengths = [len(frames) for frames in inputs]
        joined = functional.pad(torch.cat(inputs), (0, 0, 0, -sum(self.lengths) % BLOCK_ROWS))
        for hidden in hidden_states(self, joined, self.sizes.layers):
            yield hidden[: sum(self.lengths)].split(self.lengths)

    def _of(self, name: str) -> dict[str, Tensor]:
        return {part: self.weights[f"{name}.{part}"] for part in ("weight", "bias") if f"{name}.{part}" in self.weights}

    def convolve(self, name: str, spectrum: Tensor, stride: int) -> Tensor:
        weight, bias = self._of(name).values()
        return functional.conv1d(spectrum.to(weight), weight, bias, stride, padding=1)

    def add_positions(self, name: str, spectrum: Tensor) -> Tensor:
        return spectrum[0].T + self.weights[f"{name}.weight"][: spectrum.shape[2]]

    def add(self, first: Tensor, second: Tensor) -> Tensor:
        return first + second

    def gelu(self, frames: Tensor) -> Tensor:
        return functional.gelu(frames) if frames.dim() == 3 else _in_blocks(functional.gelu, frames)

    def norm(self, name: str, frames: Tensor) -> Tensor:
        weight, bias = self._of(name).values()
        return _in_blocks(lambda block: functional.layer_norm(block, weight.shape, weight, bias, NORM_EPSILON), frames)

    def linear(self, names: Sequence[str], frames: Tensor) -> list[Tensor]:
        return [_in_blocks(partial(functional.linear, **self._of(name)), frames) for name in names]

    def attend(self, layer: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        mixed = torch.zeros_like(queries)
        for end, length in zip(np.cumsum(self.lengths), self.lengths, strict=True):
            rows = slice(end - length, end)
            heads = (
                part[rows].view(1, length, self.sizes.heads, -1).transpose(1, 2) for part in (queries, keys, values)
            )
            mixed[rows] = self._attend(layer, *heads)[0].transpose(0, 1).flatten(1)
        return mixed


def _as_array(frames: Tensor) -> Floats:
    return frames.float().cpu().numpy()


class FloatWhisper:
    longest = LONGEST
    batch_samples = 60 * SAMPLE_RATE

    def __init__(
        self,
        weights: Mapping[str, Floats],
        sizes: Sizes,
        device: torch.device,
        dtype: torch.dtype,
        padding: State | None,
    ) -> None:
        self.weights = {name: torch.tensor(array).to(device, dtype) for name, array in weights.items()}
        self.sizes, self.shape = sizes, (sizes.layers, sizes.units)
        self.filters = torch.from_numpy(mel_filters(sizes.bands))
        self.log_shares = log_shares(sizes.positions).tolist()
        self.padding = padding or self._sample_padding()
        self.keys, self.values, self.log_weights = (
            torch.from_numpy(self.padding[part]).to(device, dtype) for part in PARTS
        )

    def _sample_padding(self) -> State:
        layers = []

        def remember(layer: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
            layers.append(sample_layer(_as_array(queries), _as_array(keys), _as_array(values)))
            return functional.scaled_dot_product_attention(queries, keys, values)

        for _ in Batch(self.weights, self.sizes, remember).run([torch.from_numpy(silent_spectrum(self.sizes)).T[None]]):
            pass
        return as_state(layers)

    def precomputed(self) -> State:
        return self.padding

    def _spectrum(self, samples: Floats) -> Tensor:
        signal = torch.tensor(samples[None], dtype=torch.float32)
        transform = torch.stft(signal, WINDOW, HOP, window=torch.hann_window(WINDOW), return_complex=True)
        levels = (self.filters @ (transform[..., :-1].abs() ** 2).contiguous()).clamp(min=POWER_FLOOR).log10()
        return (torch.maximum(levels, levels.max() - DECADES) + 4) / 4

    def _attend(self, layer: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        bias = functional.pad(self.log_weights[layer] + self.log_shares[keys.shape[2]], (keys.shape[2], 0))
        keys, values = torch.cat([keys, self.keys[layer]], 2), torch.cat([values, self.values[layer]], 2)
        return functional.scaled_dot_product_attention(queries, keys, values, bias)

    def hidden_states(self, pieces: list[Floats], layers: Collection[int]) -> Iterator[dict[int, Floats]]:
        states = Batch(self.weights, self.sizes, self._attend).run(list(map(self._spectrum, pieces)))
        kept = {layer: frames for layer, frames in enumerate(states) if layer in layers}
        for index in range(len(pieces)):
            yield {layer: _as_array(frames[index]) for layer, frames in kept.items()}
