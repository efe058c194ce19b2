import json
import os
import string
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock

from helpers import ENVIRONMENT, SHARED_STORE, Experiment, run


def pytest_collection_modifyitems(items):
    """The slowest files start first, so that the workers end together."""
    items.sort(key=lambda item: item.path.parent.name not in ("recipes", "model"))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def once(tmp_path_factory, worker_id):
    """Builds a folder once for all of pytest's workers."""
    root = tmp_path_factory.getbasetemp()
    root = root if worker_id == "master" else root.parent

    def build(name, make):
        with FileLock(root / f"{name}.lock"):
            if not (root / f"{name}.done").exists():
                make(root / name)
                (root / f"{name}.done").touch()
        return root / name

    return build


@pytest.fixture(scope="session", autouse=True)
def shared_store(once):
    SHARED_STORE[:] = "--feature-store", once("store", Path.mkdir)


@pytest.fixture(scope="session", autouse=True)
def converted_models(once):
    """Tiny models stay out of the user's cache."""
    os.environ["HF_ASSETS_CACHE"] = ENVIRONMENT["HF_ASSETS_CACHE"] = str(once("assets", Path.mkdir))


@pytest.fixture(scope="session")
def voices(once):
    """The demo's corpus, with two takes of each voice and manner."""

    def make(folder):
        run("demo.py", "get", folder)
        for file in folder.glob("*-[34].flac"):
            file.unlink()

    return once("voices", make)


@pytest.fixture
def rows(voices):
    """path, speaker, label and split."""
    return [
        [file, *file.stem.split("-")[:2], "test" if file.name > "voice09" else "train"]
        for file in sorted(voices.iterdir())
    ]


@pytest.fixture(scope="session")
def finished(once, voices):
    """Not to be changed: tests work on a copy."""
    return Experiment(once("finished", lambda work: Experiment(work, "--corpus", voices).run()), "--corpus", voices)


@pytest.fixture(scope="session")
def models(once):
    """Tiny untrained models of each pretrained kind, so that no test needs a download."""

    def make(folder):
        import torch
        import transformers as hf

        torch.manual_seed(0)
        whisper = hf.WhisperConfig(
            d_model=32, encoder_layers=3, decoder_layers=1, encoder_attention_heads=2, decoder_attention_heads=2,
            encoder_ffn_dim=64, decoder_ffn_dim=8, init_std=0.2,
        )  # fmt: skip
        hf.WhisperForConditionalGeneration(whisper).save_pretrained(folder / "whisper")
        hf.WhisperFeatureExtractor().save_pretrained(folder / "whisper")
        small = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 32}
        for name, kind in (
            ("wav2vec2", hf.Wav2Vec2ForCTC),
            ("hubert", hf.HubertModel),
            ("wavlm", hf.WavLMModel),
        ):
            kind(kind.config_class(**small, conv_dim=[8] * 7, vocab_size=31)).save_pretrained(folder / name)
            hf.Wav2Vec2FeatureExtractor().save_pretrained(folder / name)
        letters = ["<pad>", "<s>", "</s>", "<unk>", "|", *string.ascii_uppercase]
        (folder / "letters.json").write_text(json.dumps({letter: index for index, letter in enumerate(letters)}))
        hf.Wav2Vec2CTCTokenizer(str(folder / "letters.json")).save_pretrained(folder / "wav2vec2")
        words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "good", "bad", "day"]
        hf.BertTokenizer({word: index for index, word in enumerate(words)}).save_pretrained(folder / "bert")
        hf.BertModel(hf.BertConfig(**small, vocab_size=8, max_position_embeddings=16)).save_pretrained(folder / "bert")

    return once("models", make)
