#!/usr/bin/env python3
"""Write <data>/all from a table (CSV, TSV, JSON Lines, xlsx), a folder of audio, or Kaldi data directories."""

from paraling.corpus.entries import ImportOptions
from paraling.corpus.from_folder import read_folder_corpus
from paraling.corpus.from_kaldi import is_kaldi_corpus, read_kaldi_corpus
from paraling.corpus.from_table import read_table_corpus, split_tables
from paraling.features.registry import STREAMS
from paraling_cli.importing import import_corpus, import_description, run_importer
from paraling_cli.options import Scope
from paraling_cli.step import Step


def main(step: Step) -> None:
    corpus, options, scope = step.args.corpus, step.settings[ImportOptions], step.settings[Scope]
    if corpus.is_dir() and is_kaldi_corpus(corpus):
        reads_text = any(STREAMS[name].reads_text for name in scope.streams)
        tables, account = read_kaldi_corpus(corpus, options, scope.targets, reads_text)
        import_corpus(step, tables, [], account)
    elif corpus.is_dir() and (options.pattern or not options.split_column or not split_tables(corpus)):
        import_description(step, read_folder_corpus(corpus, options, scope.targets))
    else:
        import_description(step, read_table_corpus(corpus, options, scope.targets))


if __name__ == "__main__":
    run_importer(main, __doc__)
