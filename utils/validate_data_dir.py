#!/usr/bin/env python3
"""Check that a data directory's tables are sorted, agree with each other, and name files that exist."""

from pathlib import Path

from paraling.corpus.data_dir import DataDir
from paraling.corpus.editing import faults
from paraling.errors import UserError
from paraling_cli.failures import plain_failures
from paraling_cli.tools import tool_parser


def main() -> None:
    parser = tool_parser(__doc__)
    parser.add_argument("data_dir", type=Path)
    folder = parser.parse_args().data_dir
    if found := faults(DataDir(folder)):
        raise UserError("\n".join([*found, "fix_data_dir.py sorts the tables, and drops what is not in all of them."]))
    print(f"{folder} is valid.")


if __name__ == "__main__":
    with plain_failures():
        main()
