"""Frame classifiers: spliced frames in, ReLU layers, softmax. Several run as one batched model."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from paraling.compute import NetworkOptions
from paraling.errors import UserError
from paraling.features.dnn_options import DnnOptions
from paraling.features.moments import mean_and_scale
from paraling.types import Floats, Ints, State

BLOCK_FRAMES = 2048
MOST_FRAMES, STRETCH_FRAMES = 1_500_000, 3000  # about four hours are held in memory for training
WEIGHT_DECAY = 0.1
NEWBOB_HOLD_OUT, NEWBOB_PATIENCE, NEWBOB_MAX_EPOCHS = 0.1, 2, 50
NEWBOB_HALVING_GAIN = 0.005  # QuickNet's and Kaldi's rule: once an epoch gains less, halve after every epoch


def excerpts(utterances: Iterable[Floats], frames_in_all: float) -> Iterator[Floats]:
    """All frames or, past MOST_FRAMES, the same share of each utterance, in stretches spread over it."""
    share, rng = MOST_FRAMES / frames_in_all, np.random.default_rng(0)
    for frames in utterances:
        kept = []
        for stretch in np.array_split(frames, 1 + len(frames) // STRETCH_FRAMES) if share < 1 else []:
            length = int(np.ceil(share * len(stretch)))
            start = rng.integers(len(stretch) - length + 1)
            kept.append(stretch[start : start + length])
        yield np.concatenate(kept) if kept else frames


class FrameStore:
    """Standardised frames, end to end. Windows are gathered on demand, never stored spliced."""

    def __init__(self, utterances: Iterable[Floats], options: DnnOptions) -> None:
        matrices = list(utterances)
        self.lengths = np.array([len(matrix) for matrix in matrices])
        frames = np.concatenate(matrices)
        del matrices
        self.mean, self.scale = mean_and_scale(frames)
        frames -= self.mean
        frames *= self.scale
        self.offsets = options.dnn_stride * np.arange(-options.dnn_context, options.dnn_context + 1)
        self.frames = torch.from_numpy(frames).to(options.torch_device(), options.torch_dtype())
        ends = self.lengths.cumsum()
        self.first, self.last = (
            np.repeat(ends - self.lengths, self.lengths),
            np.repeat(ends - 1, self.lengths),
        )

    def windows(self, centres: Ints) -> Tensor:
        return _splice(
            self.frames, centres, self.offsets, self.first[centres][..., None], self.last[centres][..., None]
        )


def _splice(frames: Tensor, centres: Ints, offsets: Ints, first: Ints | int, last: Ints | int) -> Tensor:
    """The frames around each centre, side by side; an utterance's first and last frame repeat."""
    rows = torch.from_numpy(np.clip(centres[..., None] + offsets, first, last).ravel())
    return frames.index_select(0, rows.to(frames.device)).view(*centres.shape, -1)


def _logits(parameters: Sequence[Tensor], inputs: Tensor) -> Tensor:
    """networks × frames × inputs to networks × frames × classes. Weights and biases alternate."""
    for layer in range(0, len(parameters), 2):
        weight, bias = (parameter.to(inputs.dtype) for parameter in parameters[layer : layer + 2])
        inputs = torch.baddbmm(bias, inputs.relu_() if layer else inputs, weight)
    return inputs.float()


class _Training:
    def __init__(
        self,
        store: FrameStore,
        labels: Ints,
        classes: int,
        networks: int,
        options: DnnOptions,
        rng: np.random.Generator,
    ) -> None:
        self.store, self.labels, self.options, self.rng = store, labels, options, rng
        self.parameters: list[Tensor] = []
        widths = [
            store.frames.shape[1] * len(store.offsets),
            *[options.dnn_units] * options.dnn_layers,
            classes,
        ]
        for fan_in, fan_out in pairwise(widths):
            weight = rng.uniform(-1, 1, (networks, fan_in, fan_out)) / np.sqrt(fan_in)
            for values in weight, np.zeros((networks, 1, fan_out)):
                self.parameters.append(self._tensor(values.astype(np.float32)).requires_grad_())
        decay = WEIGHT_DECAY if options.dnn_schedule == "one-cycle" else 0
        self.optimizer = torch.optim.AdamW(self.parameters, options.dnn_learning_rate, weight_decay=decay, fused=True)

    def _tensor(self, array: Floats | Ints) -> Tensor:
        return torch.from_numpy(array).to(self.store.frames.device)

    def step(self, centres: Ints) -> None:
        inputs = self.store.windows(centres)
        if self.options.dnn_input_noise:
            # One offset for the whole window, as another voice or microphone would give.
            shape = (*centres.shape, 1, self.store.frames.shape[1])
            noise = self.options.dnn_input_noise * self.rng.standard_normal(shape, dtype=np.float32)
            inputs.view(*centres.shape, -1, shape[-1]).add_(self._tensor(noise).to(inputs.dtype))
        logits = _logits(self.parameters, inputs)
        loss = cross_entropy(logits.flatten(0, 1), self._tensor(self.labels[centres].ravel())) * len(centres)
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()

    def draw(self, frames: Ints, count: int) -> Ints:
        """`count` of `frames` at random: each class equally often, or else each frame."""
        if not self.options.dnn_balance:
            return np.resize(self.rng.permutation(frames), count)
        weights = 1 / np.bincount(self.labels[frames])[self.labels[frames]]
        return self.rng.choice(frames, count, p=weights / weights.sum())

    def one_cycle(self, subsets: Sequence[Ints]) -> None:
        steps, size = self.options.dnn_steps, self.options.dnn_batch_size
        batches = np.stack([self.draw(frames, steps * size).reshape(steps, size) for frames in subsets], axis=1)
        schedule = torch.optim.lr_scheduler.OneCycleLR(self.optimizer, self.options.dnn_learning_rate, steps)
        for batch in batches:
            self.step(batch)
            schedule.step()

    @torch.no_grad()
    def accuracy(self, frames: Ints) -> float:
        blocks = np.array_split(frames, 1 + len(frames) // BLOCK_FRAMES)
        guesses = [_logits(self.parameters, self.store.windows(block[None]))[0].argmax(1) for block in blocks]
        return float(np.mean(torch.cat(guesses).cpu().numpy() == self.labels[frames]))

    def newbob(self, frames: Ints) -> None:
        held_out, frames = np.split(self.rng.permutation(frames), [max(1, int(NEWBOB_HOLD_OUT * len(frames)))])
        schedule, best = Newbob(), self.parameters
        for _ in range(NEWBOB_MAX_EPOCHS):
            self.optimizer.param_groups[0]["lr"] = self.options.dnn_learning_rate * schedule.factor
            epoch = self.draw(frames, len(frames))
            for batch in np.array_split(epoch, max(1, len(epoch) // self.options.dnn_batch_size)):
                self.step(batch[None])
            if schedule.improved(self.accuracy(held_out)):
                best = [parameter.detach().clone() for parameter in self.parameters]
            if schedule.finished:
                break
        self.parameters = best


class Newbob:
    """Keeps the rate while hold-out accuracy rises well, then halves it; ends after two epochs with no gain."""

    def __init__(self) -> None:
        self.factor, self.best, self.idle_epochs = 1.0, -1.0, 0

    def improved(self, accuracy: float) -> bool:
        gain = accuracy - self.best
        if self.factor < 1 or gain < NEWBOB_HALVING_GAIN:
            self.factor /= 2
        self.best = max(self.best, accuracy)
        self.idle_epochs = 0 if gain > 0 else self.idle_epochs + 1
        return gain > 0

    @property
    def finished(self) -> bool:
        return self.idle_epochs >= NEWBOB_PATIENCE


def train_networks(
    store: FrameStore,
    labels: Ints,
    classes: int,
    subsets: Sequence[Ints],
    options: DnnOptions,
    rng: np.random.Generator,
) -> State:
    """One network for each subset of the store's frames. `labels` has an entry for every frame."""
    if options.dnn_schedule == "one-cycle":
        trainings = [_Training(store, labels, classes, len(subsets), options, rng)]
        trainings[0].one_cycle(subsets)
    else:  # each stops in its own time
        trainings = [_Training(store, labels, classes, 1, options, rng) for _ in subsets]
        for training, frames in zip(trainings, subsets, strict=True):
            training.newbob(frames)
    state: State = {"mean": store.mean, "scale": store.scale, "offsets": store.offsets}
    for index, parameters in enumerate(zip(*(training.parameters for training in trainings), strict=True)):
        values = torch.cat(parameters).detach().cpu().numpy()
        if not np.isfinite(values).all():
            raise UserError("A DNN diverged. Lower --dnn-learning-rate.")
        state[f"{'bias' if index % 2 else 'weight'}{index // 2}"] = values
    return state


class Networks:
    """Trained networks that share their input scaling, ready to give frame posteriors."""

    def __init__(self, states: Iterable[State], options: NetworkOptions) -> None:
        self.device, self.dtype = options.torch_device(), options.torch_dtype()
        self.networks: list[list[Tensor]] = []
        for state in states:
            self.mean, self.scale, self.offsets = state["mean"], state["scale"], state["offsets"]
            layers = sum(name.startswith("weight") for name in state)
            arrays = [state[f"{kind}{layer}"] for layer in range(layers) for kind in ("weight", "bias")]
            for index in range(len(arrays[0])):
                self.networks.append([torch.from_numpy(array[[index]]).to(self.device, self.dtype) for array in arrays])

    def posteriors(self, frames: Floats, members: Sequence[int] | None = None) -> Floats:
        """The mean posteriors of one utterance's frames over the networks `members`, or over all."""
        return self.means(frames, members)[0]

    @torch.inference_mode()
    def means(self, frames: Floats, members: Sequence[int] | None = None) -> tuple[Floats, Floats]:
        """Posteriors averaged over the networks (frames × classes), and over the frames (networks × classes)."""
        networks = self.networks if members is None else [self.networks[member] for member in members]
        scaled = torch.from_numpy((frames - self.mean) * self.scale).to(self.device, self.dtype)
        by_frame, by_network = [], []
        for centres in np.array_split(np.arange(len(frames)), 1 + len(frames) // BLOCK_FRAMES):
            inputs = _splice(scaled, centres[None], self.offsets, 0, len(frames) - 1)
            posteriors = torch.cat([_logits(network, inputs) for network in networks]).softmax(2)
            by_frame.append(posteriors.mean(0))
            by_network.append(posteriors.sum(1) / len(frames))
        return torch.cat(by_frame).cpu().numpy(), torch.stack(by_network).sum(0).cpu().numpy()
