#!/usr/bin/env python3
"""speechocean762 (Zhang et al., 2021; CC BY 4.0): learners of English, scored from 0 to 10 by five experts.

The corpus is its folder, with resource/scores.json; or a table of the scores, with the folder as --audio-root.
"""

from dataclasses import replace
from pathlib import Path

import msgspec

from paraling.corpus.data_dir import DataDir
from paraling.corpus.entries import Description, Entry, ImportOptions
from paraling.corpus.from_table import read_table_corpus
from paraling.engine.runner import Runner
from paraling.errors import UserError, some_of
from paraling.experiment.importing.corpus import IMPORT_CORPUS, check_corpus, import_description
from paraling.experiment.layout import Experiment
from paraling_cli.step import run_step

SPLITS = ("train", "test")
SCORES = "resource/scores.json"


class Scores(msgspec.Struct):
    accuracy: float
    fluency: float
    prosodic: float
    total: float


def read_scores(corpus: Path) -> dict[str, Scores]:
    if not (corpus / SCORES).is_file():
        raise UserError(
            f"There is no {corpus / SCORES}. Give --corpus a table of the scores, and --audio-root {corpus}."
        )
    try:
        return msgspec.json.decode((corpus / SCORES).read_bytes(), type=dict[str, Scores])
    except msgspec.DecodeError as error:
        raise UserError(f"{corpus / SCORES}: {error}.") from error


def describe(corpus: Path, targets: tuple[str, ...]) -> Description:
    scores, entries = read_scores(corpus), []
    for split in SPLITS:
        data = DataDir(corpus / split)
        paths = data.table("wav.scp")
        if unscored := sorted(paths.keys() - scores.keys()):
            raise UserError(f"{corpus / SCORES} has no scores for {some_of(unscored)}.")
        speakers = data.column("utt2spk", paths)
        ages, sexes = (data.column(name, speakers) for name in ("spk2age", "spk2gender"))
        for (key, path), speaker, age, sex in zip(paths.items(), speakers, ages, sexes, strict=True):
            cells = {name: f"{value:g}" for name, value in msgspec.structs.asdict(scores[key]).items()}
            cells |= {"age": age, "sex": sex}
            if unknown := set(targets) - cells.keys():
                raise UserError(f"--targets: the corpus has no {some_of(sorted(unknown))}, only {some_of(cells, 6)}.")
            labels, fields = {name: cells.pop(name) for name in targets}, {"speaker": speaker, "split": split}
            entries.append(
                Entry(f"{split}, utterance {key}", corpus / path, labels, fields, others=list(cells.items()))
            )
    return Description(entries, sources=[corpus / SCORES])


def prepare(experiment: Experiment, runner: Runner, corpus: Path) -> None:
    check_corpus(experiment, corpus)
    options, targets = experiment.settings[ImportOptions], experiment.unrated_targets
    if corpus.is_dir():
        root, description = corpus, describe(corpus.absolute(), targets)
    else:
        root, description = Path(options.audio_root or corpus.parent), read_table_corpus(corpus, options, targets)
    prompts = [DataDir(root / split).table("text") for split in SPLITS if DataDir(root / split).has("text")]
    text_of = {key: text for table in prompts for key, text in table.items()}
    for entry in description.entries if text_of else ():
        entry.fields.setdefault("text", text_of.get(entry.path.stem, ""))
    import_description(experiment, runner, corpus, description)


if __name__ == "__main__":
    run_step(replace(IMPORT_CORPUS, name="speechocean762", function=prepare), __doc__)
