#!/usr/bin/env python3
"""Print an archive's entries as a Kaldi text archive, or as CSV with the columns' names."""

import sys

import numpy as np

from paraling.errors import UserError
from paraling.formats.tables import csv_writer
from paraling_cli.failures import plain_failures
from paraling_cli.tools import SPECIFIER_HELP, Specifier, tool_parser


def main() -> None:
    parser = tool_parser(__doc__)
    parser.add_argument("--format", choices=["text", "csv"], default="text")
    parser.add_argument("archive", type=Specifier, help=SPECIFIER_HELP)
    parser.add_argument("keys", nargs="*", help="the entries to print (default: all)")
    args = parser.parse_args()
    write_row, shape = csv_writer(sys.stdout), None
    for key, array in args.archive.entries(args.keys):
        rows, is_matrix = np.atleast_2d(array), array.ndim == 2
        if args.format == "text":
            print(
                f"{key}  [" + "".join(("\n  " if is_matrix else " ") + " ".join(map(str, row)) for row in rows) + " ]"
            )
            continue
        if shape is None:
            shape = is_matrix, rows.shape[1]
            write_row(["utt", *["frame"] * is_matrix, *args.archive.columns(rows.shape[1])])
        if shape != (is_matrix, rows.shape[1]):
            raise UserError(f"{key} has other columns than the entries before it, so they do not make one table.")
        for frame, row in enumerate(rows):
            write_row([key, *[frame] * is_matrix, *row])


if __name__ == "__main__":
    with plain_failures():
        main()
