"""`paraling evaluate`."""

import os
from pathlib import Path

from paraling.conf import flag
from paraling.engine.runner import say_aloud
from paraling.experiment.elsewhere.evaluation import run_evaluation
from paraling.experiment.elsewhere.request import OPTIONS, Request, class_map_of, pairs_of
from paraling.experiment.launch import with_absolute_paths
from paraling_cli.options import Parser, settings_of

ABOUT = "Scores a model on another labelled corpus, and writes results.csv, predictions and a report."
OWN_HELP = {
    "targets": "the corpus's column or table of labels (default: the name of the model's target)",
    "standardize": "auto also standardises by speaker, if the model does; global only judges each utterance alone",
    "test_speakers": "cluster finds the speakers from their audio; known takes the corpus's (default: cluster)",
}


def _parser() -> Parser:
    parser = Parser(ABOUT, [], prog="paraling evaluate")
    parser.add_argument("model", type=Path, metavar="MODEL", help="a folder such as exp/label/model")
    parser.add_argument("corpus", metavar="CORPUS", help="a table, a folder of audio, or Kaldi data directories")
    parser.add_argument("--out", required=True, metavar="DIR", help="for all output")
    parser.add_argument(
        "--class-map",
        action="append",
        default=[],
        metavar="'OLD=NEW ...'",
        help="renames or merges classes on either side, or on one as model:OLD=NEW or corpus:OLD=NEW",
    )
    parser.add_argument(
        "--subset", action="append", default=[], metavar="'COLUMN=VALUE ...'", help="only such rows, as in split=test"
    )
    parser.add_argument(
        "--skip-heard",
        choices=["true", "false"],
        default="false",
        help="true leaves out audio that the model was trained on (default: false, which stops)",
    )
    for name in OPTIONS:
        if name in OWN_HELP:
            parser.add_argument(flag(name), metavar="X", help=OWN_HELP[name])
        else:
            parser.add_option(name)
    return parser


def evaluate_command(argv: list[str]) -> None:
    args = _parser().read(argv)
    request = Request(
        corpus=Path(os.path.abspath(args.corpus)),
        out=Path(os.path.abspath(args.out)),
        settings=with_absolute_paths(settings_of(args)),
        class_map=class_map_of(" ".join(args.class_map)),
        subset=pairs_of(" ".join(args.subset), "subset"),
        skip_heard=args.skip_heard == "true",
    )
    run_evaluation(args.model, request, say_aloud)
