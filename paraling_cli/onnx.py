"""`paraling onnx`."""

import argparse
from pathlib import Path


def onnx_command(argv: list[str]) -> None:
    about = "Write a model of Whisper encoders as one ONNX file, from 16 kHz samples to probabilities or a number."
    parser = argparse.ArgumentParser(prog="paraling onnx", description=about)
    parser.add_argument("model", type=Path, metavar="MODEL", help="a folder such as exp/label/model")
    parser.add_argument("--out", type=Path, metavar="FILE", required=True, help="the .onnx file to write")
    args = parser.parse_args(argv)
    from paraling.model.portable.file import export_onnx

    export_onnx(args.model, args.out)
    print(args.out)
