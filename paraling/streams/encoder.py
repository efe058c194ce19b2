"""The mean and deviation over time of a pretrained speech encoder's hidden states."""

from collections.abc import Iterator
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from paraling.errors import UserError
from paraling.formats.samples import SAMPLE_RATE
from paraling.frames.base import Clip, Outputs
from paraling.frames.silence import cut_into_pieces, trim_silence
from paraling.networks.compute import NetworkOptions
from paraling.networks.pretrained import load, model_files
from paraling.streams.base import ExtractedStream
from paraling.types import Count, Floats, PathText, State

if TYPE_CHECKING:
    from paraling.networks.wav2vec2 import Wav2Vec2
    from paraling.networks.whisper import Whisper

BATCH_SAMPLES = 60 * SAMPLE_RATE
WAV2VEC2_FAMILY = ("wav2vec2", "wav2vec2-conformer", "hubert", "wavlm", "data2vec-audio", "unispeech-sat")


class EncoderOptions(NetworkOptions, frozen=True):
    encoder_model: PathText
    encoder_depth: Count | Literal["all"]
    encoder_layer_step: Count
    encoder_trim: bool


def batches_by_duration(pieces: list[Floats]) -> Iterator[list[Floats]]:
    batch: list[Floats] = []
    for piece in pieces:
        if batch and sum(map(len, batch)) + len(piece) > BATCH_SAMPLES:
            yield batch
            batch = []
        batch.append(piece)
    yield batch


class Encoder(ExtractedStream):
    options_type = EncoderOptions
    options: EncoderOptions
    argument = "encoder_model"
    voice = "voice"
    batch = 64
    cost = 250
    needs = ("transformers",)
    precomputes = True
    _restored: State | None = None

    def pretrained(self) -> tuple[str, ...]:
        return ("encoder_model",)

    def files(self) -> list[Path]:
        return model_files(self.options.encoder_model)

    @cached_property
    def network(self) -> "Whisper | Wav2Vec2":
        from transformers import AutoConfig

        from paraling.networks.wav2vec2 import Wav2Vec2
        from paraling.networks.whisper import Whisper

        model, depth = self.options.encoder_model, self.options.encoder_depth
        config = load(AutoConfig, model)
        if config.model_type not in ("whisper", *WAV2VEC2_FAMILY):
            raise UserError(f"{model} is a {config.model_type} model, not Whisper or one of the wav2vec 2.0 family.")
        if depth != "all":
            layers = "encoder_layers" if config.model_type == "whisper" else "num_hidden_layers"
            setattr(config, layers, min(depth, getattr(config, layers)))
        arguments = model, config, self.options.torch_device(), self.options.torch_dtype()
        return Whisper(*arguments, self._restored) if config.model_type == "whisper" else Wav2Vec2(*arguments)

    def precomputed(self) -> State:
        return self.network.precomputed()

    def restore(self, precomputed: State) -> None:
        self._restored = precomputed

    def prepare(self) -> None:
        _ = self.network

    def columns(self) -> dict[str, list[str]]:
        """Layer 0 is the input of the first."""
        layers, units = self.network.shape
        step = self.options.encoder_layer_step
        pooled = product(range(layers % step, layers + 1, step), ("mean", "std"), range(units))
        lower = product(range(0, (layers + 1) // 2 + 1, step), ("mean",), range(units))
        return {
            output: [f"layer{layer}_{moment}_{unit}" for layer, moment, unit in names]
            for output, names in (("feats", pooled), ("voice", lower))
        }

    def _moments(self, pieces: list[Floats]) -> Floats:
        """pieces × layers × (frame count, Σh, Σh²) × units."""
        import torch

        def sums(frames: torch.Tensor) -> torch.Tensor:
            frames = frames.double()
            return torch.stack([torch.full_like(frames[0], len(frames)), frames.sum(0), frames.square().sum(0)])

        with torch.inference_mode():
            layers = [torch.stack([sums(frames) for frames in layer]) for layer in self.network.hidden_states(pieces)]
        return torch.stack(layers, 1).cpu().numpy()

    def extract(self, clip: Clip) -> Outputs:
        return self.extract_many([clip])[0]

    def extract_many(self, clips: list[Clip]) -> list[Outputs]:
        audio = (trim_silence(clip.samples) if self.options.encoder_trim else clip.samples for clip in clips)
        by_clip = [cut_into_pieces(samples, self.network.longest) for samples in audio]
        batches = batches_by_duration([piece for pieces in by_clip for piece in pieces])
        moments = (row for batch in batches for row in self._moments(batch))
        outputs: list[Outputs] = []
        for pieces in by_clip:
            count, first, second = np.sum([next(moments) for _ in pieces], axis=0).swapaxes(0, 1)
            mean = first / count
            pooled = np.stack([mean, np.sqrt(np.maximum(second / count - mean**2, 0))], axis=1)
            step = self.options.encoder_layer_step
            # The lower layers say more about the voice, and less about the words.
            lower = mean[: len(mean) // 2 + 1 : step]
            outputs.append({"feats": pooled[(len(pooled) - 1) % step :: step].ravel(), "voice": lower.ravel()})
        return outputs
