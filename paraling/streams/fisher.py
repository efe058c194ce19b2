"""Fisher vectors: how an utterance's frames pull on the means and variances of a Gaussian mixture."""

from collections.abc import Callable, Iterable
from typing import Annotated

import numpy as np
from msgspec import Meta

from paraling.frames.base import FrameKind
from paraling.frames.moments import mean_and_scale
from paraling.networks.compute import DeviceOptions
from paraling.streams.base import PooledStream
from paraling.types import NOT_EMPTY, Count, Floats, State

FEWEST_SAMPLED, SAMPLED_A_COMPONENT = 50_000, 1000
PARAMETERS = ("weights", "means", "variances")


class FisherOptions(DeviceOptions, frozen=True):
    fisher_frames: FrameKind
    fisher_sizes: Annotated[tuple[Annotated[int, Meta(ge=1, le=512)], ...], NOT_EMPTY]
    fisher_iterations: Count
    fisher_improved: bool


def improve(vector: Floats) -> Floats:
    """The signed square root, scaled to unit length (Perronnin, Sánchez and Mensink, 2010)."""
    roots = np.sign(vector) * np.sqrt(np.abs(vector))
    return roots / max(float(np.linalg.norm(roots)), 1e-12)


class FisherVectors(PooledStream):
    options_type = FisherOptions
    options: FisherOptions
    size_option = "fisher_sizes"

    @property
    def frame_kind(self) -> str:
        return self.options.fisher_frames

    def cost(self, size: int) -> float:
        return 2 + size / 20

    def fit(self, utterances: Iterable[Floats], size: int, rng: np.random.Generator) -> State:
        import torch

        from paraling.streams.mixture import fit_mixture
        from paraling.streams.sampling import sample_frames

        sample = sample_frames(utterances, max(FEWEST_SAMPLED, SAMPLED_A_COMPONENT * size), rng)
        mean, scale = mean_and_scale(sample)
        frames = torch.from_numpy((sample - mean) * scale).to(self.options.torch_device())
        mixture = fit_mixture(frames, size, self.options.fisher_iterations, rng)
        return {"mean": mean, "scale": scale} | {name: getattr(mixture, name).cpu().numpy() for name in PARAMETERS}

    def pooler(self, state: State) -> Callable[[Floats], Floats]:
        import torch

        from paraling.streams.mixture import Mixture

        device = self.options.torch_device()
        mixture = Mixture(*(torch.from_numpy(state[name]).to(device) for name in PARAMETERS))

        def encode(frames: Floats) -> Floats:
            scaled = torch.from_numpy((frames - state["mean"]) * state["scale"]).to(device)
            vector = mixture.gradients(scaled).cpu().numpy()
            return improve(vector) if self.options.fisher_improved else vector

        return encode
