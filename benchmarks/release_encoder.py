"""Release 0.1.0's encoder, in a process of its own, as its package has our name. It encodes once for each line read."""

import sys
import time
from importlib import import_module
from pathlib import Path

import numpy as np


def serve(folder: Path, model: str, precision: str) -> None:
    base, encoder = (import_module(f"paraling.features.{name}") for name in ("base", "encoder"))
    defaults = {"encoder_depth": 20, "encoder_layer_step": 2, "encoder_trim": True}
    stream = encoder.Encoder(encoder.EncoderOptions(device="cpu", precision=precision, encoder_model=model, **defaults))
    stream.restore(dict(np.load(folder / "padding.npz")))
    stream.prepare()
    clips = []
    for samples in np.load(folder / "audio.npz").values():
        clips.append(base.Clip("", None))
        clips[-1].samples = samples
    for _ in sys.stdin:
        started = time.process_time()
        outputs = stream.extract_many(clips)
        seconds = time.process_time() - started
        np.save(folder / "feats.npy", [output["feats"] for output in outputs])
        print(seconds, flush=True)


if __name__ == "__main__":
    serve(Path(sys.argv[1]), *sys.argv[2:])
