#!/usr/bin/env python3
"""Print an archive's size, and the mean, deviation and range of each of its columns."""

import numpy as np

from paraling.errors import UserError
from paraling.formats.tables import aligned
from paraling_cli.failures import plain_failures
from paraling_cli.tools import SPECIFIER_HELP, Specifier, tool_parser


def main() -> None:
    parser = tool_parser(__doc__)
    parser.add_argument("archive", type=Specifier, help=SPECIFIER_HELP)
    archive = parser.parse_args().archive
    lengths: list[int] = []
    for key, array in archive.entries():
        rows = np.atleast_2d(array).astype(np.float64)
        if not rows.size:
            raise UserError(f"{key} is empty.")
        if not lengths:
            origin, low, high = rows[0], rows[0], rows[0]
            sums = np.zeros((2, len(origin)))
        if rows.shape[1] != len(origin):
            raise UserError(f"{key} has {rows.shape[1]} columns, and the entries before it have {len(origin)}.")
        sums += [(rows - origin).sum(axis=0), np.square(rows - origin).sum(axis=0)]
        low, high = np.minimum(low, rows.min(axis=0)), np.maximum(high, rows.max(axis=0))
        lengths.append(len(rows))
    if not lengths:
        raise UserError(f"{archive.name} has no entries.")
    first, second = sums / sum(lengths)
    columns = zip(
        archive.columns(len(origin)), origin + first, np.sqrt(np.maximum(second - first**2, 0)), low, high, strict=True
    )
    print(f"{len(lengths)} entries, {len(origin)} columns, {sum(lengths)} rows ({min(lengths)} to {max(lengths)} each)")
    table = [[name, *(f"{value:.5g}" for value in values)] for name, *values in columns]
    print("\n".join(aligned([["column", "mean", "deviation", "least", "greatest"], *table], 1)))


if __name__ == "__main__":
    with plain_failures():
        main()
