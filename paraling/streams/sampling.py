"""A random sample of training frames, and the k-means that codebooks and mixtures start from."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor

from paraling.types import Floats

BLOCK_SCORES = 1 << 21  # frames × words at a time: bounded, and within the processor's cache
GROUP = 16


def sample_frames(utterances: Iterable[Floats], count: int, rng: np.random.Generator) -> Floats:
    """Up to `count` frames, uniformly and in random order, in one pass and in memory for twice as many."""
    frames: list[Floats] = []
    keys: list[Floats] = []
    held, bar = 0, 1.0

    def keep_lowest_keys() -> None:
        order = np.argsort(all_keys := np.concatenate(keys))[:count]
        frames[:], keys[:] = [np.concatenate(frames)[order]], [all_keys[order]]

    for matrix in utterances:
        drawn = rng.random(len(matrix))
        frames.append(matrix[drawn < bar])
        keys.append(drawn[drawn < bar])
        held += len(keys[-1])
        if held > 2 * count:
            keep_lowest_keys()
            held, bar = count, keys[0][-1]
    keep_lowest_keys()
    return frames[0]


class Codebook:
    """Finds the words nearest to frames, as the largest x·w − ½|w|² in one matrix product."""

    def __init__(self, words: Tensor) -> None:
        self.size = len(words)
        self.weights = words.new_zeros(words.shape[1] + 1, -(-self.size // GROUP) * GROUP)
        self.weights[:-1, : self.size] = words.T
        self.weights[-1] = torch.finfo(words.dtype).min / 2  # the padding never wins
        self.weights[-1, : self.size] = -words.square().sum(1) / 2

    def nearest(self, frames: Tensor, votes: int) -> Tensor:
        """frames × votes: the numbers of the nearest words, in no order."""
        frames = torch.nn.functional.pad(frames, (0, 1), value=1)
        blocks = frames.split(max(1, BLOCK_SCORES // self.weights.shape[1]))
        return torch.cat([self._largest(block @ self.weights, min(votes, self.size)) for block in blocks])

    @staticmethod
    def _largest(scores: Tensor, count: int) -> Tensor:
        groups = scores.shape[1] // GROUP
        if groups < 4 * count:
            return scores.topk(count, sorted=False).indices
        # The best k lie in the k groups with the best maxima, and maxima are far cheaper than topk.
        best_groups = scores.view(-1, GROUP, groups).amax(1).topk(count, sorted=False).indices
        members = (best_groups[:, :, None] + groups * torch.arange(GROUP, device=scores.device)).flatten(1)
        return members.gather(1, scores.gather(1, members).topk(count, sorted=False).indices)


def kmeans(frames: Tensor, size: int, iterations: int, rng: np.random.Generator) -> Tensor:
    """k-means++ seeding, then Lloyd's iterations. A centre that loses all its frames stays where it is."""
    lengths, distances = frames.square().sum(1), frames.new_full((len(frames),), torch.inf)
    seeds = [int(rng.integers(len(frames)))]
    for draw in rng.random(size - 1):
        to_last = torch.addmv(lengths + lengths[seeds[-1]], frames, frames[seeds[-1]], alpha=-2)
        distances = torch.minimum(distances, to_last.clamp_(min=0))
        totals = distances.cpu().cumsum(0, dtype=torch.float64).to(distances.device)
        seeds.append(min(int(torch.searchsorted(totals, draw * totals[-1])), len(frames) - 1))
    centres = frames[seeds]
    for _ in range(iterations):
        nearest = Codebook(centres).nearest(frames, 1)[:, 0]
        counts = nearest.bincount(minlength=size)[:, None]
        sums = torch.zeros_like(centres).index_add_(0, nearest, frames)
        centres = torch.where(counts > 0, sums / counts.clamp(min=1), centres)
    return centres
