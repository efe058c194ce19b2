#!/usr/bin/env python3
"""Test whether two experiments on the same test utterances differ in their score, with speakers as the unit."""

from pathlib import Path

from paraling.evaluation.comparison import comparison
from paraling.experiment.results import load_results
from paraling_cli.failures import plain_failures
from paraling_cli.tools import tool_parser


def main() -> None:
    parser = tool_parser(__doc__)
    parser.add_argument("first", type=Path, help="a work directory, or its exp/")
    parser.add_argument("second", type=Path)
    parser.add_argument("--target", default="label")
    parser.add_argument("--system", default="fusion")
    parser.add_argument("--second-system", "--second_system", help="if it differs from the first's")
    args = parser.parse_args()
    first = load_results(args.first).answers(args.target, args.system)
    second = load_results(args.second).answers(args.target, args.second_system or args.system)
    print("\n".join(comparison(first, second)))


if __name__ == "__main__":
    with plain_failures():
        main()
