#!/usr/bin/env python3
"""Write <data>/all from a table (CSV, TSV, xlsx), a folder of audio, or Kaldi data directories."""

from paraling.corpus.entries import ImportOptions, tables_of
from paraling.corpus.from_folder import read_folder_corpus
from paraling.corpus.from_kaldi import read_kaldi_corpus, split_dirs
from paraling.corpus.from_table import read_table_corpus
from paraling.features.registry import STREAMS
from paraling_cli.importing import import_corpus, run_importer
from paraling_cli.options import Scope
from paraling_cli.step import Step


def main(step: Step) -> None:
    corpus, options, targets = step.args.corpus, step.settings[ImportOptions], step.settings[Scope].targets
    if corpus.is_dir() and split_dirs(corpus):
        streams = (STREAMS[name] for name in step.settings[Scope].streams)
        reads_text = any(stream.reads_text for stream in streams)
        tables, left_out = read_kaldi_corpus(corpus, options.audio_root, targets, reads_text)
        if left_out:
            step.say(f"  Not imported, as some split lacks them and this run does not use them: {' '.join(left_out)}")
        import_corpus(step, tables, [])
        return
    if corpus.is_dir():
        entries, problems = read_folder_corpus(corpus, options.pattern, targets)
    else:
        entries, problems = read_table_corpus(corpus, options, targets)
    tables, faults = tables_of(entries)
    import_corpus(step, tables, problems + faults)


if __name__ == "__main__":
    run_importer(main, __doc__)
