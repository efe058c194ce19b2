"""The default source of phones: a pretrained wav2vec 2.0 recogniser, which supplies the evidence for `marks`."""

import numpy as np
import torch
from transformers import AutoConfig, AutoModelForCTC, AutoTokenizer

from paraling.errors import UserError
from paraling.formats.phones import Phone
from paraling.formats.samples import SAMPLE_RATE
from paraling.frames.silence import cut_into_pieces
from paraling.networks.compute import NetworkOptions
from paraling.networks.pretrained import load
from paraling.networks.wav2vec2 import Wav2Vec2
from paraling.streams.tempo.marks import FRAME_SECONDS, NOTHING, WORD_END, Evidence, mark_phones
from paraling.types import Floats

FRAME_SAMPLES = round(FRAME_SECONDS * SAMPLE_RATE)


class PretrainedPhones:
    def __init__(self, model: str, options: NetworkOptions) -> None:
        config = load(AutoConfig, model)
        if config.model_type != "wav2vec2":
            raise UserError(f"--tempo-model: {model} is not a wav2vec 2.0 CTC recogniser.")
        self.network = Wav2Vec2(model, config, options.torch_device(), options.torch_dtype(), AutoModelForCTC)
        tokens = load(AutoTokenizer, model).convert_ids_to_tokens(range(config.vocab_size))
        self.symbols = np.array(
            [token.upper()[0] if token == WORD_END or token.isalpha() else NOTHING for token in tokens]
        )
        depth = config.num_hidden_layers
        self.layers = [round(depth * sixth / 6) for sixth in (2, 3, 4, 5)]

    @torch.inference_mode()
    def __call__(self, samples: Floats) -> list[Phone]:
        letters, paths, heard = "", [], []
        for piece in cut_into_pieces(samples, self.network.longest):
            output = self.network.run(piece, output_hidden_states=True)
            states = torch.cat([output.hidden_states[layer] for layer in self.layers]).float()
            path = 1 - torch.cosine_similarity(states[:, 2:], states[:, :-2], dim=2).mean(0)
            # The network drops up to two frames at a piece's end, which would add up over a long recording.
            lacking = len(piece) // FRAME_SAMPLES - states.shape[1]
            letters += "".join(self.symbols[output.logits[0].argmax(1).cpu().numpy()]) + NOTHING * lacking
            paths.append(np.pad(path.cpu().numpy(), (1, 1 + lacking)))
            heard.append(piece)
        return mark_phones(Evidence.of(np.concatenate(heard), letters, np.concatenate(paths)))
