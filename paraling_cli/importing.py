"""From a description of a corpus to data/all: bad rows, unknown speakers, and chunks to join."""

from collections.abc import Callable, Iterable
from typing import Literal

import numpy as np

from paraling.corpus.audit import AuditOptions
from paraling.corpus.data_dir import DataDir, Tables, in_audio_order, number_by_appearance, subset_tables
from paraling.corpus.entries import UNKNOWN_SPEAKER, Description, ImportOptions, tables_of
from paraling.corpus.folds import FoldOptions, leading_target, scored_split
from paraling.corpus.kaldi_rules import with_plain_segments
from paraling.errors import Problem, UserError, report
from paraling.features.voice import describe_voice
from paraling.formats.audio import AudioSource
from paraling.formats.sheets import MOST_ROWS
from paraling.speakers.finder import group_voices
from paraling.types import Options
from paraling_cli.auditing import examine, measure_audio, scan, stop_for
from paraling_cli.joining import join_chunks
from paraling_cli.layout import check_scope, refuse_written_corpus
from paraling_cli.options import Scope
from paraling_cli.preparers import write_corpus
from paraling_cli.step import Step, run_step

VOICE_GROUPS = 10
NO_SPEAKERS = """the corpus has no speaker ids.
A split by utterance would put each voice on both sides, and inflate the score.
Give the speakers in a column (--speaker-column names it), in utt2spk, or with a --pattern such as
'{label}/{speaker}_*'. If that cannot be done:
  --unknown-speakers cluster   groups similar voices, which leaves some of the inflation;
  --unknown-speakers distinct  is right only if every recording is of another person."""
CAVEATS = {
    "cluster": "The corpus has no speaker ids, so groups of similar voices stand in for speakers.",
    "distinct": "The corpus has no speaker ids, so each recording counts as another speaker.",
}


class RepairOptions(Options, frozen=True):
    skip_bad: bool
    unknown_speakers: Literal["refuse", "cluster", "distinct"]


def voice(source: AudioSource) -> list[float]:
    return describe_voice(source.read()).tolist()


def _guess_speakers(step: Step, tables: Tables, checksums: dict[str, str], how: str) -> dict[str, str]:
    """Whatever comes from one recording gets one speaker."""
    recordings = tables.get("utt2recording") or {
        key: tables.get("segments", {}).get(key, key).split()[0] for key in checksums
    }
    if how == "distinct":
        return recordings
    vectors = scan(step, "voices", tables, voice, list[float])[0]
    splits = tables.get("utt2split") or tables.get("utt2fold", {})
    labels = tables[f"utt2{leading_target(step.settings[Scope].targets)}"]
    speaker_of: dict[str, str] = {}
    for split in sorted({splits.get(key, "all") for key in checksums}):
        keys = [key for key in in_audio_order(checksums) if splits.get(key, "all") == split]
        classes = number_by_appearance("" if split == "test" else labels[key] for key in keys)
        groups = group_voices(np.array([vectors[key] for key in keys], dtype=np.float32), classes, VOICE_GROUPS)
        for key, group in zip(keys, groups, strict=True):
            speaker_of.setdefault(recordings[key], f"{split}-voices{group + 1}")
    return {key: speaker_of[recordings[key]] for key in checksums}


def import_corpus(
    step: Step, tables: Tables, problems: list[Problem], account: Iterable[str], caveats: Iterable[str] = ()
) -> None:
    for line in account:
        step.say(f"  {line}")
    options, caveats = step.settings[RepairOptions], list(caveats)
    if len(tables["utt2origin"]) > MOST_ROWS:
        raise UserError(f"The corpus has more than {MOST_ROWS:,} utterances, which is the limit.")
    if tables["utt2origin"] and "utt2spk" not in tables and options.unknown_speakers == "refuse":
        raise UserError(NO_SPEAKERS)
    audio, unreadable, _ = measure_audio(step, tables)
    problems = problems + unreadable
    if not audio:
        stop_for(step, problems)
    tables = with_plain_segments(subset_tables(tables, sorted(audio)), lambda key: audio[key].end)
    if "utt2spk" not in tables:
        checksums = {key: each.checksum for key, each in audio.items()}
        tables["utt2spk"] = _guess_speakers(step, tables, checksums, options.unknown_speakers)
        given = "Whether the given split keeps speakers apart was not checked."
        risk = given if scored_split(tables) else "A voice on both sides of a fold makes the score too high."
        caveats.append(f"{CAVEATS[options.unknown_speakers]} {risk}")
    if UNKNOWN_SPEAKER in tables["utt2spk"].values():
        caveats.append("Some test speakers are not named, so it was not checked that they are absent from training.")
    skipped = [problem for problem in problems if problem.droppable and options.skip_bad]
    hint = "--skip-bad true leaves out the rows that cannot be read, and keeps a list of them."
    unsettled = [problem for problem in problems if not (problem.droppable and options.skip_bad)]
    if found := unsettled + examine(step, tables, audio)[2]:
        stop_for(step, found, hint if any(problem.droppable for problem in unsettled) else "")
    texts = {}
    if skipped:
        texts["skipped"] = "".join(f"{line}\n" for line in report(problem._replace(advice="") for problem in skipped))
        caveats.append(f"{len(skipped)} row(s) were left out by --skip-bad, and are listed in data/all/skipped.")
    if caveats:
        texts["caveats"] = "".join(f"{line}\n" for line in caveats)
    if "utt2recording" in tables:
        write_corpus(step, step.args.data / "chunks", tables, {})
        join_chunks(step, DataDir(step.args.data / "chunks"), step.args.data, texts)
    else:
        write_corpus(step, step.args.data / "all", tables, texts)


def import_description(step: Step, description: Description, caveats: Iterable[str] = ()) -> None:
    if not step.settings[AuditOptions].exact_names:
        description.mend_spellings()
    tables, faults = tables_of(description.entries)
    import_corpus(step, tables, description.problems + faults, description.account, caveats)


def run_importer(main: Callable[[Step], None], description: str | None) -> None:
    def checked(step: Step) -> None:
        check_scope(step.settings[Scope])
        if not step.args.corpus.exists():
            raise UserError("Give the corpus with --corpus. This recipe has nothing to download.")
        refuse_written_corpus(step.args.corpus, step.args.data)
        main(step)

    run_step(checked, description, "corpus data", [Scope, ImportOptions, RepairOptions, AuditOptions, FoldOptions])
