"""The command line of a script in local/ that gets a corpus and describes it."""

import sys
from collections.abc import Callable
from pathlib import Path

from paraling.corpus.data_dir import Tables
from paraling.engine.jobs import JobOptions
from paraling.engine.locks import holding
from paraling.engine.runner import Runner
from paraling.experiment.importing.writing import Provenance, folders_above, write_corpus
from paraling.experiment.layout import refuse_written_corpus
from paraling_cli.failures import plain_failures
from paraling_cli.options import Parser, settings_of


def run_preparer(
    description: str | None,
    get: Callable[[Path], None],
    describe: Callable[[Path], Tables],
    other_files: Callable[[Path], dict[str, str]] = lambda _: {},
) -> None:
    with plain_failures():
        parser = Parser(description, [])
        parser.add_argument("action", choices=["get", "prepare"], help="put the corpus in a new folder, or describe it")
        parser.add_argument("corpus", type=Path, help="the corpus's folder")
        parser.add_argument("data", type=Path, nargs="?", default="data", help="`prepare` writes all/ in this folder")
        args = parser.read(sys.argv[1:])
        if args.action == "prepare":
            refuse_written_corpus(args.corpus, args.data)
            tables = describe(args.corpus)
            origin = Provenance(args.corpus, folders_above(map(Path, tables["wav.scp"].values()), args.corpus))
            with holding(args.data):
                runner = Runner(Path(sys.argv[0]).stem, args.data, settings_of(args)[JobOptions])
                write_corpus(runner, args.data / "all", tables, other_files(args.corpus), origin)
        elif args.corpus.exists():
            print(f"  {args.corpus}: up to date")
        else:
            get(args.corpus)
