#!/usr/bin/env python3
"""Check the options of a recipe's run.sh, save them for its steps, and print shell assignments for recipe.sh.

usage: resolve_options.py <run.sh> [options]
"""

import os
import shlex
import sys
from pathlib import Path

from paraling.errors import UserError
from paraling.features.base import require_packages
from paraling.features.registry import FRAMES
from paraling_cli.conf import ROOT, Setting, defaults, find_conf, save_options
from paraling_cli.groups import ALL_GROUPS
from paraling_cli.layout import chosen_streams, needed_frames, refuse_written_corpus
from paraling_cli.new_recipe import path_script
from paraling_cli.options import Parser, path_options, settings_of
from paraling_cli.step import plain_failures

LISTED = ("streams", "targets", "folds", "standardize", "test_speakers", "nj", "cmd", "device", "seed")
STAGES = range(11)


def recipe_parser(script: Path) -> Parser:
    lines = script.read_text(encoding="utf-8").splitlines()
    about = [line[2:] for line in lines if line.startswith("# ") and "shellcheck" not in line]
    stages = [
        f"  {words[1]:>2}  {words[2]}" for words in (shlex.split(line) for line in lines if line.startswith("stage "))
    ]
    epilog = f"Any option in {ROOT}/conf/defaults may be given too.\n"
    epilog += "The recipe's conf/recipe.conf overrides the defaults."
    parser = Parser("\n".join([*about, "", "stages:", *stages]), [], prog=script.name, epilog=epilog)
    parser.add_argument("--stage", type=int, choices=STAGES, default=0, metavar="N", help="the first stage to run")
    parser.add_argument(
        "--stop-stage",
        type=int,
        choices=STAGES,
        default=STAGES[-1],
        metavar="N",
        help="the last stage to run",
    )
    parser.add_argument("--corpus", type=Path, metavar="PATH", help="a copy of the corpus, instead of stage 0")
    parser.add_argument(
        "--work-dir",
        type=Path,
        default=script.parent,
        metavar="DIR",
        help="for all output (default: the recipe's folder)",
    )
    for name in dict.fromkeys([*LISTED, *defaults()]):
        parser.add_option(name, listed=name in LISTED)
    return parser


def main(script: Path, argv: list[str]) -> None:
    parser = recipe_parser(script)
    if {"--help", "-h"} & set(argv):
        print(f"printf %s {shlex.quote(parser.format_help())}; exit")
        return
    args = parser.read(argv)
    if args.stage > args.stop_stage:
        raise UserError(f"--stage {args.stage} is after --stop-stage {args.stop_stage}.")
    if args.corpus and not args.corpus.exists():
        raise UserError(f"--corpus: there is no {args.corpus}.")
    if args.corpus:
        data, *outputs = (args.work_dir / name for name in ("data", "feats", "exp"))
        if any(folder.resolve().is_relative_to(args.corpus.resolve()) for folder in (data / "all", *outputs)):
            raise UserError(f"The output would land inside the corpus {args.corpus}. Give a --work-dir outside it.")
        refuse_written_corpus(args.corpus, data, *outputs)
    configs = [find_conf(path, script.parent) for path in args.config]
    args.config = [*filter(Path.exists, [script.parent / "conf/recipe.conf"]), *configs]
    settings = settings_of(args)
    settings.given.setdefault("cmd", Setting(os.environ.get("train_cmd", defaults()["cmd"].text), "cmd.sh"))  # noqa: SIM112
    for group in ALL_GROUPS:
        settings[group]
    kinds = [FRAMES[kind](None) for kind in needed_frames(settings)]
    require_packages([*chosen_streams(settings).values(), *kinds])

    # The steps run in the work directory, and the user's paths start from here.
    texts = {name: setting.text for name, setting in settings.given.items()}
    for name in path_options(ALL_GROUPS) & texts.keys():
        if os.path.exists(texts[name]):
            texts[name] = os.path.abspath(texts[name])
    if (runner := shlex.split(texts["cmd"])) and os.sep in runner[0]:
        texts["cmd"] = shlex.join([os.path.abspath(runner[0]), *runner[1:]])
    config = save_options(texts, args.work_dir / "exp/log").relative_to(args.work_dir)
    if not (args.work_dir / "path.sh").exists():  # Kaldi's queue.pl and slurm.pl source it, as users may
        (args.work_dir / "path.sh").write_text(path_script(), encoding="utf-8")
    values = {
        "first_stage": max(args.stage, 1 if args.corpus else 0),
        "last_stage": args.stop_stage,
        "corpus": os.path.abspath(args.corpus) if args.corpus else "downloads/corpus",
        "work_dir": os.path.abspath(args.work_dir),
        "config": config,
        "PARALING_COMMAND": shlex.join([str(script), *argv]),
    }
    print("\n".join(f"{name}={shlex.quote(str(value))}" for name, value in values.items()))


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] in ("--help", "-h"):
        print(__doc__)
    else:
        with plain_failures("run.sh"):
            main(Path(sys.argv[1]), sys.argv[2:])
