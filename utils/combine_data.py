#!/usr/bin/env python3
"""Combine data directories into a new one."""

from pathlib import Path

from paraling.corpus.audit import measure
from paraling.corpus.data_dir import DataDir, audio_sources
from paraling.corpus.editing import combine
from paraling.corpus.kaldi_rules import as_kaldi_wants, with_plain_segments
from paraling_cli.failures import plain_failures
from paraling_cli.tools import tool_parser, write_new_data_dir


def main() -> None:
    parser = tool_parser(__doc__)
    parser.add_argument("destination", type=Path)
    parser.add_argument("sources", type=Path, nargs="+")
    args = parser.parse_args()
    sources = list(map(DataDir, args.sources))
    tables, left_out = combine({str(data.path): data.tables() | {"utt2spk": data.table("utt2spk")} for data in sources})
    audio = audio_sources(tables)
    tables = with_plain_segments(tables, lambda key: measure(audio[key]).end)
    write_new_data_dir(args.destination, as_kaldi_wants(tables))
    if left_out:
        print(f"Not combined, as some sources lack them: {', '.join(left_out)}")


if __name__ == "__main__":
    with plain_failures():
        main()
