#!/usr/bin/env python3
"""Sort a data directory's tables, drop the utterances that any of them lacks, and write spk2utt.

The tables as they were, and a list of what was dropped, are kept in .backup/.
"""

from pathlib import Path

from paraling.corpus.data_dir import DataDir, write_data_dir
from paraling.corpus.editing import repaired
from paraling.engine.backups import back_up
from paraling.errors import some_of
from paraling.formats.tables import write_lines
from paraling_cli.failures import plain_failures
from paraling_cli.tools import tool_parser


def main() -> None:
    parser = tool_parser(__doc__)
    parser.add_argument("data_dir", type=Path)
    data = DataDir(parser.parse_args().data_dir)
    tables, dropped = repaired(data)
    backup = back_up(data.path, [name for name in (*tables, "spk2utt") if data.has(name)])
    write_lines(backup / "dropped", dropped)
    write_data_dir(data.path, tables)
    print(f"Kept {len(tables['utt2spk'])} utterances, dropped {some_of(dropped) or 'none'}. Backup: {backup}.")


if __name__ == "__main__":
    with plain_failures():
        main()
