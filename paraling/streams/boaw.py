"""Bags of audio words: each standardised frame votes for its nearest words in a codebook."""

from collections.abc import Callable, Iterable
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from paraling.errors import UserError
from paraling.frames.base import FrameKind
from paraling.frames.moments import mean_and_scale
from paraling.networks.compute import DeviceOptions
from paraling.streams.base import PooledStream
from paraling.types import NOT_EMPTY, Count, Floats, State

FEWEST_SAMPLED, SAMPLED_A_WORD = 50_000, 5
LLOYD_ITERATIONS = 10


class BoawOptions(DeviceOptions, frozen=True):
    boaw_frames: FrameKind
    boaw_sizes: Annotated[tuple[Annotated[int, Meta(ge=2, le=65536)], ...], NOT_EMPTY]
    boaw_codebook: Literal["random", "kmeans++"]
    boaw_votes: Count
    boaw_weighting: Literal["log", "share"]


class BagOfAudioWords(PooledStream):
    options_type = BoawOptions
    options: BoawOptions
    size_option = "boaw_sizes"

    @property
    def frame_kind(self) -> str:
        return self.options.boaw_frames

    def cost(self, size: int) -> float:
        return 2 + size / 300

    def fit(self, utterances: Iterable[Floats], size: int, rng: np.random.Generator) -> State:
        import torch

        from paraling.streams.sampling import kmeans, sample_frames

        sample = sample_frames(utterances, max(FEWEST_SAMPLED, SAMPLED_A_WORD * size), rng)
        if len(sample) < size:
            raise UserError(f"--boaw-sizes: {size} words are more than the {len(sample)} training frames.")
        mean, scale = mean_and_scale(sample)
        codebooks = []
        # The descriptors and their Δ have a codebook each.
        for part in np.hsplit((sample - mean) * scale, 2 if self.frame_kind == "lld" else 1):
            if self.options.boaw_codebook == "random":
                codebooks.append(part[rng.choice(len(part), size, replace=False)])
            else:
                points = torch.from_numpy(part).to(self.options.torch_device()).contiguous()
                codebooks.append(kmeans(points, size, LLOYD_ITERATIONS, rng).cpu().numpy())
        return {"mean": mean, "scale": scale, "codebooks": np.stack(codebooks)}

    def pooler(self, state: State) -> Callable[[Floats], Floats]:
        import torch

        from paraling.streams.sampling import Codebook

        device = self.options.torch_device()
        codebooks = [Codebook(words) for words in torch.from_numpy(state["codebooks"]).to(device)]

        def bag(frames: Floats) -> Floats:
            parts = torch.from_numpy((frames - state["mean"]) * state["scale"]).to(device).chunk(len(codebooks), 1)
            histograms = [
                codebook.nearest(part, self.options.boaw_votes).flatten().bincount(minlength=codebook.size)
                for codebook, part in zip(codebooks, parts, strict=True)
            ]
            counts = torch.cat(histograms).cpu().numpy().astype(np.float32)
            return np.log10(1 + counts) if self.options.boaw_weighting == "log" else counts / len(frames)

        return bag
