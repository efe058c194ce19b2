"""From a description of a corpus to data/all: bad rows, unknown speakers, and chunks to join."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from paraling.corpus.audit import AuditOptions, Measurement
from paraling.corpus.data_dir import DataDir, Tables, in_audio_order, number_by_appearance, subset_tables
from paraling.corpus.entries import UNKNOWN_SPEAKER, Description, ImportOptions, tables_of
from paraling.corpus.folds import FoldOptions, hold_out_of, leading_target, scored_split
from paraling.corpus.from_folder import read_folder_corpus
from paraling.corpus.from_kaldi import is_kaldi_corpus, kaldi_files, read_kaldi_corpus
from paraling.corpus.from_table import read_table_corpus, split_tables
from paraling.corpus.kaldi_rules import with_plain_segments
from paraling.corpus.labels import TargetOptions
from paraling.engine.runner import Runner
from paraling.errors import Problem, UserError, report
from paraling.experiment.importing.auditing import measure_audio, scan, stop_for, training_problems
from paraling.experiment.importing.joining import join_chunks
from paraling.experiment.importing.writing import Provenance, folders_above, write_corpus
from paraling.experiment.layout import Experiment, refuse_written_corpus
from paraling.experiment.options import RepairOptions, Scope
from paraling.experiment.step import Step
from paraling.formats.audio import AudioSource
from paraling.formats.sheets import MOST_ROWS
from paraling.frames.voice import describe_voice
from paraling.speakers.finder import group_voices

VOICE_GROUPS = 10
NO_SPEAKERS = """the corpus has no speaker ids.
{reason}
Give the speakers in a column (--speaker-column names it), in utt2spk, or with a --pattern such as
'{{label}}/{{speaker}}_*'. If that cannot be done:
  --unknown-speakers cluster   groups similar voices, which leaves some of the inflation;
  --unknown-speakers distinct  is right only if every recording is of another person."""
CAVEATS = {
    "cluster": "The corpus has no speaker ids, so groups of similar voices stand in for speakers.",
    "distinct": "The corpus has no speaker ids, so each recording counts as another speaker.",
}


@dataclass(frozen=True)
class Purpose:
    """What a corpus is imported for, and so what it must be like."""

    problems: Callable[[Experiment, Tables, dict[str, Measurement]], list[Problem]]
    need_of_speakers: str
    risk_of_guessing: Callable[[Tables], str]  # them


def _risk_to_folds(tables: Tables) -> str:
    if scored_split(tables):
        return "Whether the given split keeps speakers apart was not checked."
    return "A voice on both sides of a fold makes the score too high."


TRAINING = Purpose(
    training_problems, "A split by utterance would put each voice on both sides, and inflate the score.", _risk_to_folds
)


def voice(source: AudioSource) -> list[float]:
    return describe_voice(source.read()).tolist()


def _guess_speakers(
    experiment: Experiment, runner: Runner, tables: Tables, checksums: dict[str, str], how: str
) -> dict[str, str]:
    """Whatever comes from one recording gets one speaker."""
    recordings = tables.get("utt2recording") or {
        key: tables.get("segments", {}).get(key, key).split()[0] for key in checksums
    }
    if how == "distinct":
        return recordings
    vectors = scan(experiment, runner, "voices", tables, voice, list[float])[0]
    splits = tables.get("utt2split") or tables.get("utt2fold", {})
    labels = leading_target(experiment.labels_in(tables))
    speaker_of: dict[str, str] = {}
    for split in sorted({splits.get(key, "all") for key in checksums}):
        keys = [key for key in in_audio_order(checksums) if splits.get(key, "all") == split]
        classes = number_by_appearance([""] * len(keys) if split == "test" else labels.strata(keys))
        groups = group_voices(np.array([vectors[key] for key in keys], dtype=np.float32), classes, VOICE_GROUPS)
        for key, group in zip(keys, groups, strict=True):
            speaker_of.setdefault(recordings[key], f"{split}-voices{group + 1}")
    return {key: speaker_of[recordings[key]] for key in checksums}


def import_tables(
    experiment: Experiment,
    runner: Runner,
    corpus: Path,
    tables: Tables,
    description: Description,
    caveats: Iterable[str] = (),
    purpose: Purpose = TRAINING,
) -> None:
    """`description` has the problems so far, the account and the sources."""
    for line in description.account:
        runner.say(f"  {line}")
    options, caveats = experiment.settings[RepairOptions], list(caveats)
    if len(tables["utt2origin"]) > MOST_ROWS:
        raise UserError(f"The corpus has more than {MOST_ROWS:,} utterances, which is the limit.")
    if tables["utt2origin"] and "utt2spk" not in tables and options.unknown_speakers == "refuse":
        raise UserError(NO_SPEAKERS.format(reason=purpose.need_of_speakers))
    audio, unreadable, _ = measure_audio(experiment, runner, tables)
    problems = description.problems + unreadable
    if not audio:
        stop_for(runner, problems)
    tables = with_plain_segments(subset_tables(tables, sorted(audio)), lambda key: audio[key].end)
    if "utt2spk" not in tables:
        checksums = {key: each.checksum for key, each in audio.items()}
        tables["utt2spk"] = _guess_speakers(experiment, runner, tables, checksums, options.unknown_speakers)
        caveats.append(f"{CAVEATS[options.unknown_speakers]} {purpose.risk_of_guessing(tables)}")
    folding = experiment.settings[FoldOptions]
    if folding.shared_speakers == "different" and (hold_out := hold_out_of(tables, folding)):
        tables = hold_out.with_speakers_apart()
    if UNKNOWN_SPEAKER in tables["utt2spk"].values():
        caveats.append("Some test speakers are not named, so it was not checked that they are absent from training.")
    skipped = [problem for problem in problems if problem.droppable and options.skip_bad]
    hint = "--skip-bad true leaves out the rows that cannot be read, and keeps a list of them."
    unsettled = [problem for problem in problems if not (problem.droppable and options.skip_bad)]
    if found := unsettled + purpose.problems(experiment, tables, audio):
        stop_for(runner, found, hint if any(problem.droppable for problem in unsettled) else "")
    texts = {}
    if skipped:
        texts["skipped"] = "".join(f"{line}\n" for line in report(problem._replace(advice="") for problem in skipped))
        listing = f"{experiment.data.name}/all/skipped"
        caveats.append(f"{len(skipped)} row(s) were left out by --skip-bad, and are listed in {listing}.")
    if caveats:
        texts["caveats"] = "".join(f"{line}\n" for line in caveats)
    origin = Provenance(corpus, description.sources, [experiment.settings[ImportOptions], options])
    if "utt2recording" in tables:
        write_corpus(runner, experiment.data / "chunks", tables, {}, origin)
        join_chunks(experiment, runner, DataDir(experiment.data / "chunks"), texts, origin)
    else:
        write_corpus(runner, experiment.data / "all", tables, texts, origin)


def import_description(
    experiment: Experiment,
    runner: Runner,
    corpus: Path,
    description: Description,
    caveats: Iterable[str] = (),
    purpose: Purpose = TRAINING,
) -> None:
    if not experiment.settings[AuditOptions].exact_names:
        description.mend_spellings()
    tables, faults = tables_of(description.entries)
    description.problems += faults
    import_tables(experiment, runner, corpus, tables, description, caveats, purpose)


def check_corpus(experiment: Experiment, corpus: Path) -> None:
    if not corpus.exists():
        raise UserError("Give the corpus with --corpus. This recipe has nothing to download.")
    refuse_written_corpus(corpus, experiment.data)


def import_corpus(experiment: Experiment, runner: Runner, corpus: Path, purpose: Purpose = TRAINING) -> None:
    """From a table, a folder of tables or of audio, or Kaldi's data directories."""
    check_corpus(experiment, corpus)
    options, targets = experiment.settings[ImportOptions], experiment.unrated_targets
    if corpus.is_dir() and is_kaldi_corpus(corpus):
        reads_text = any(stream.reads_text for stream in experiment.streams.values())
        tables, account = read_kaldi_corpus(corpus, options, targets, reads_text)
        import_tables(
            experiment,
            runner,
            corpus,
            tables,
            Description(account=account, sources=kaldi_files(corpus)),
            purpose=purpose,
        )
    elif corpus.is_dir() and (options.pattern or not options.split_column or not split_tables(corpus)):
        description = read_folder_corpus(corpus, options, targets)
        description.sources = folders_above((entry.path for entry in description.entries), corpus)
        import_description(experiment, runner, corpus, description, purpose=purpose)
    else:
        import_description(experiment, runner, corpus, read_table_corpus(corpus, options, targets), purpose=purpose)


IMPORT_CORPUS = Step(
    "import_corpus",
    import_corpus,
    "corpus data",
    [Scope, TargetOptions, ImportOptions, RepairOptions, AuditOptions, FoldOptions],
)
