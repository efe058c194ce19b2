"""Frame classifiers: spliced frames in, ReLU layers, softmax. Several run as one batched model."""

from collections.abc import Iterable, Mapping, Sequence

import torch
from torch import Tensor

from paraling.networks.compute import NetworkOptions
from paraling.types import Floats, State

BLOCK_FRAMES = 2048


def splice(frames: Tensor, centres: Tensor, offsets: Tensor, first: Tensor | int, last: Tensor | int) -> Tensor:
    """The frames around each centre, side by side; an utterance's first and last frame repeat."""
    rows = (centres[..., None] + offsets).clamp_(min=first).clamp_(max=last)
    return frames.index_select(0, rows.flatten()).view(*centres.shape, -1)


def logits(parameters: Sequence[Tensor], inputs: Tensor) -> Tensor:
    """networks × frames × inputs to networks × frames × classes. Weights and biases alternate."""
    for layer in range(0, len(parameters), 2):
        weight, bias = (parameter.to(inputs.dtype) for parameter in parameters[layer : layer + 2])
        inputs = torch.baddbmm(bias, inputs.relu_() if layer else inputs, weight)
    return inputs.float()


def blind_to(utterance: str, networks: Iterable[int], seen_by: Sequence[Mapping[str, str]]) -> list[int]:
    """Those of `networks` that never saw its speaker. `seen_by` says, for each pair, which of the two saw each."""
    return [net for net in networks if seen_by[net // 2].get(utterance) != str(net % 2 + 1)]


class Networks:
    """Trained networks that share their input scaling, ready to give frame posteriors."""

    def __init__(self, states: Iterable[State], options: NetworkOptions) -> None:
        self.device, self.dtype = options.torch_device(), options.torch_dtype()
        parameters = []
        for state in states:
            self.mean, self.scale = state["mean"], state["scale"]
            self.offsets = torch.from_numpy(state["offsets"]).to(self.device)
            layers = sum(name.startswith("weight") for name in state)
            arrays = [state[f"{kind}{layer}"] for layer in range(layers) for kind in ("weight", "bias")]
            parameters.append([torch.from_numpy(array).to(self.device, self.dtype) for array in arrays])
        self.parameters = [torch.cat(parts) for parts in zip(*parameters, strict=True)]
        # A GPU needs much work in each call, and a CPU is spared the networks that are not wanted.
        self.all_at_once = self.device.type == "cuda"

    def posteriors(self, frames: Floats, members: Sequence[int] | None = None) -> Floats:
        """The mean posteriors of one utterance's frames over the networks `members`, or over all."""
        return self.means(frames, members)[0]

    def _logits(self, inputs: Tensor, members: list[int]) -> Tensor:
        if self.all_at_once:
            return logits(self.parameters, inputs.expand(len(self.parameters[0]), -1, -1))[members]
        return torch.cat([logits([each[member, None] for each in self.parameters], inputs[None]) for member in members])

    @torch.inference_mode()
    def means(self, frames: Floats, members: Sequence[int] | None = None) -> tuple[Floats, Floats]:
        """Posteriors averaged over the networks (frames × classes), and over the frames (networks × classes)."""
        members = list(range(len(self.parameters[0])) if members is None else members)
        scaled = torch.from_numpy((frames - self.mean) * self.scale).to(self.device, self.dtype)
        by_frame, by_network = [], []
        for centres in torch.arange(len(frames), device=self.device).tensor_split(1 + len(frames) // BLOCK_FRAMES):
            posteriors = self._logits(splice(scaled, centres, self.offsets, 0, len(frames) - 1), members).softmax(2)
            by_frame.append(posteriors.mean(0))
            by_network.append(posteriors.sum(1) / len(frames))
        return torch.cat(by_frame).cpu().numpy(), torch.stack(by_network).sum(0).cpu().numpy()
