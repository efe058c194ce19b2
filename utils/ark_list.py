#!/usr/bin/env python3
"""Print each key of an archive, and the shape of its entry."""

from paraling_cli.failures import plain_failures
from paraling_cli.tools import SPECIFIER_HELP, Specifier, tool_parser


def main() -> None:
    parser = tool_parser(__doc__)
    parser.add_argument("archive", type=Specifier, help=SPECIFIER_HELP)
    for key, array in parser.parse_args().archive.entries():
        print(key, *array.shape)


if __name__ == "__main__":
    with plain_failures():
        main()
