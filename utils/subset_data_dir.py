#!/usr/bin/env python3
"""Copy some of a data directory's utterances to a new one."""

import random
from pathlib import Path

from paraling.corpus.data_dir import DataDir, subset_tables
from paraling.errors import UserError, some_of
from paraling.formats.tables import read_lines
from paraling_cli.failures import plain_failures
from paraling_cli.tools import tool_parser, write_new_data_dir


def main() -> None:
    parser = tool_parser(__doc__)
    choice = parser.add_mutually_exclusive_group(required=True)
    choice.add_argument("--utt-list", "--utt_list", type=Path, help="a file whose lines start with utterance ids")
    choice.add_argument("--spk-list", "--spk_list", type=Path, help="a file whose lines start with speaker ids")
    choice.add_argument("--count", type=int, help="this many utterances at random, the same each time")
    parser.add_argument("source", type=Path)
    parser.add_argument("destination", type=Path)
    args = parser.parse_args()
    data = DataDir(args.source)
    everything = sorted(data.sources())
    if args.count is None:
        wanted = {line.split()[0] for line in read_lines(args.utt_list or args.spk_list)}
        names = data.column("utt2spk", everything) if args.spk_list else everything
        if unknown := wanted - set(names):
            raise UserError(f"{args.source} has no {some_of(sorted(unknown))}.")
        kept = [key for key, name in zip(everything, names, strict=True) if name in wanted]
    elif 0 < args.count <= len(everything):
        kept = random.Random(0).sample(everything, args.count)
    else:
        raise UserError(f"--count must be from 1 to {len(everything)}.")
    write_new_data_dir(args.destination, subset_tables(data.tables() | {"utt2spk": data.table("utt2spk")}, kept))


if __name__ == "__main__":
    with plain_failures():
        main()
