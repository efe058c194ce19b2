#!/usr/bin/env python3
"""Split a data directory by speaker into <data_dir>/split<N>/1 to N."""

from pathlib import Path

from paraling.corpus.data_dir import DataDir
from paraling.corpus.editing import split_by_speaker
from paraling_cli.failures import plain_failures
from paraling_cli.tools import tool_parser, write_new_data_dir


def main() -> None:
    parser = tool_parser(__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("parts", type=int)
    args = parser.parse_args()
    data = DataDir(args.data_dir)
    data.column("utt2spk", data.sources())
    for number, tables in enumerate(split_by_speaker(data.tables(), args.parts), 1):
        write_new_data_dir(data.path / f"split{args.parts}" / str(number), tables)


if __name__ == "__main__":
    with plain_failures():
        main()
