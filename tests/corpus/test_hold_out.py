from pathlib import Path

import pytest

from paraling import UserError
from paraling.corpus.audit import Measurement
from paraling.corpus.entries import ImportOptions, tables_of
from paraling.corpus.from_folder import read_folder_corpus
from paraling.corpus.from_kaldi import read_kaldi_corpus
from paraling.corpus.hold_out import HoldOut
from paraling.errors import report
from paraling.evaluation.pooling import FoldAnswers, Side, by_split
from paraling.experiment.importing.auditing import examine
from paraling.experiment.layout import Experiment
from paraling.formats.tables import write_table
from paraling.settings import Settings, options_of

SITES = {"north": "abc", "south": "def", "west": "gha"}


def study(sites=SITES, labels="xy"):
    """An utterance is named by its site, speaker and label."""
    keys = [f"{site}-{name}-{label}" for site, names in sites.items() for name in names for label in labels]
    names = "utt2site", "utt2spk", "utt2label"
    return {name: {key: key.split("-")[place] for key in keys} for place, name in enumerate(names)}


def folds_of(tables, hold_out="site", **options):
    experiment = Experiment(Settings.of({"hold_out": hold_out, **options}, "the test"))
    audio = {key: Measurement(1, key, 16000, 0.5, 0) for key in tables["utt2spk"]}
    audit, folds, problems = examine(experiment, tables, audio)
    if problems:
        raise UserError("\n".join(report(problems)))
    return folds, audit


def test_a_person_at_two_sites_leaves_training_and_that_is_said():
    folds, audit = folds_of(study())
    sides = {
        fold.held_out: ["".join(key[-3] for key in keys[::2]) for keys in (fold.train, fold.test)] for fold in folds
    }
    assert sides == {"north": ["defgh", "abc"], "south": ["abcagh", "def"], "west": ["bcdef", "agh"]}
    assert "While site west is tested, training lacks 2 other utterance(s) of its speaker(s) a." in audit.remarks()


def test_ids_that_merely_repeat_stop_until_they_are_told_apart():
    tables = study({"north": "abc", "south": "abc"}) | {"spk2sex": {"a": "f", "b": "m", "c": "m"}}
    with pytest.raises(UserError, match="--shared-speakers different"):
        folds_of(tables)
    apart = HoldOut(tables, "site").with_speakers_apart()
    assert [len(fold.train) for fold in folds_of(apart, shared_speakers="different")[0]] == [6, 6]
    assert (apart["spk2sex"]["south-a"], len(apart["spk2sex"])) == ("f", 6)


def test_one_id_with_a_diagnosis_at_each_site_is_doubted():
    tables = study(labels="x")
    tables["utt2label"] |= dict.fromkeys(["north-b-x", "south-d-x", "west-a-x"], "y")
    with pytest.raises(UserError, match="differ there in their label"):
        folds_of(tables)
    assert len(folds_of(tables, shared_speakers="same")[0]) == 3


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({}, {"hold_out": "clinic"}, "no column `clinic`, only label, site, speaker"),
        ({}, {"hold_out": "label"}, "no model could learn"),
        ({}, {"repeats": "2"}, "every repeat would be the same"),
        ({"utt2site": dict.fromkeys(study()["utt2site"], "north")}, {}, "every row's site is 'north'"),
        ({"utt2site": {"south-d-x": "?"}}, {}, "south-d-x: its site is empty"),
        ({"utt2site": {"south-d-x": "South"}}, {}, "may be one site"),
        ({"utt2label": {"south-d-x": "z"}}, {}, "with site south held out, training has no label 'z'"),
        ({"utt2split": dict.fromkeys(study()["utt2site"], "train")}, {}, "give --split-column ''"),
    ],
)
def test_what_cannot_be_held_out_stops(changes, options, message):
    tables = study()
    with pytest.raises(UserError, match=message):
        folds_of(tables | {name: tables.get(name, {}) | table for name, table in changes.items()}, **options)


def test_kaldis_tables_and_a_pattern_give_sites(tmp_path):
    tables = study({"north": "ab", "south": "cd"})
    for key in tables["utt2spk"]:
        (tmp_path / f"{key}.wav").touch()
    options = options_of(ImportOptions, pattern="{site}-{speaker}-{label}", split_column="")
    from_paths = tables_of(read_folder_corpus(tmp_path, options, ("label",)).entries)[0]
    del tables["utt2site"]
    tables["spk2site"] = {"a": "north", "b": "north", "c": "south", "d": "south"}
    tables["wav.scp"] = {key: Path(f"{key}.wav") for key in tables["utt2spk"]}
    tables["utt2split"] = {key: "test" if key.endswith("x") else "train" for key in tables["utt2spk"]}
    for name, table in tables.items():
        write_table(tmp_path / name, table)
    for imported in from_paths, read_kaldi_corpus(tmp_path, options, ("label",))[0]:
        tested = [{imported["utt2spk"][key] for key in fold.test} for fold in folds_of(imported)[0]]
        assert tested == [{"a", "b"}, {"c", "d"}]


def test_a_shared_person_does_not_join_two_sites_in_one_calibration():
    """It would be fitted on each site's labels, and then tested on them."""
    side = Side(["u"], ["a"], ["x"])
    folds = [FoldAnswers(task, None, side, side, None, side, None, site) for site in "NS" for task in "12"]
    assert [[fold.site + fold.task for fold in split] for split in by_split(folds)] == [["N1", "N2"], ["S1", "S2"]]
