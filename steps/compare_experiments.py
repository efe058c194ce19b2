#!/usr/bin/env python3
"""Test whether two experiments on the same test utterances differ in UAR, with speakers as the unit."""

import csv
import io
from pathlib import Path

import numpy as np

from paraling.errors import UserError
from paraling.evaluation.scores import Predictions
from paraling.evaluation.uncertainty import FEWEST_SPEAKERS, paired_test
from paraling.formats.tables import read_text
from paraling_cli.results import percent
from paraling_cli.step import plain_failures
from paraling_cli.tools import tool_parser


def read_predictions(exp: Path, target: str, system: str) -> Predictions:
    folder = (exp / "exp" if (exp / "exp").is_dir() else exp) / target
    (_, *truth), (header, *answers) = (
        csv.reader(io.StringIO(read_text(folder / name))) for name in ("truth.csv", f"predictions/{system}.csv")
    )
    classes, predicted = header[3:], {row[0]: row[2] for row in answers}
    truth = [row for row in truth if row[0] in predicted]  # a system may serve in some tasks only
    try:
        labels = np.array([classes.index(label) if label else -1 for _, _, label in truth])
        guesses = np.eye(len(classes))[[classes.index(predicted[key]) for key, _, _ in truth]]
    except (KeyError, ValueError) as error:
        raise UserError(f"{folder}: its truth and its predictions do not match. Run stage 9 again.") from error
    return Predictions(classes, [row[0] for row in truth], [row[1] for row in truth], labels, guesses)


def main() -> None:
    parser = tool_parser(__doc__)
    parser.add_argument("first", type=Path, help="a work directory, or its exp/")
    parser.add_argument("second", type=Path)
    parser.add_argument("--target", default="label")
    parser.add_argument("--system", default="fusion")
    parser.add_argument("--second-system", "--second_system", help="if it differs from the first's")
    args = parser.parse_args()
    first = read_predictions(args.first, args.target, args.system)
    second = read_predictions(args.second, args.target, args.second_system or args.system)
    if len({(*each.utterances, *each.speakers, *each.classes, *each.truth) for each in (first, second)}) > 1:
        raise UserError(
            "The experiments differ in their test utterances, speakers or labels, so they cannot be paired."
        )
    speakers = first.labelled_speakers
    if speakers < 2:
        raise UserError("A test over speakers needs two labelled test speakers or more.")
    difference, margin, p = paired_test(first, second)
    print(f"UAR {percent(first.uar)} against {percent(second.uar)}, on {speakers} speakers")
    print(f"difference {100 * difference:+.2f} ± {percent(margin)} (95%), p = {p:.4f}")
    if speakers < FEWEST_SPEAKERS:
        print("With so few speakers, only a large difference can show.")


if __name__ == "__main__":
    with plain_failures():
        main()
