import pytest

from paraling.corpus.audit import Audit, Measurement
from paraling.corpus.folds import FoldOptions, make_folds
from paraling.corpus.labels import TargetOptions, read_labels
from paraling.errors import UserError
from paraling.settings import options_of


@pytest.fixture
def corpus():
    """Six speakers with eight utterances each; the last two are the test set."""
    keys = [f"u{index:02}" for index in range(48)]
    tables = {
        "utt2spk": {key: f"s{index // 8}" for index, key in enumerate(keys)},
        "utt2label": {key: "ab"[index % 2] for index, key in enumerate(keys)},
        "utt2split": {key: "train" if index < 32 else "test" for index, key in enumerate(keys)},
        "utt2checksum": {key: key for key in keys},
    }
    return tables, {key: Measurement(1 + index // 2 / 100, key, 16000, 0.5, 0) for index, key in enumerate(keys)}


def labels_of(tables, mark="", **options):
    return read_labels(tables, {"label": mark}, options_of(TargetOptions, **options))


def findings(tables, audio, mark="", **options):
    audit = Audit(tables, audio, labels_of(tables, mark, **options))
    problems = [*audit.name_problems(), *audit.label_problems()]
    problems = problems or [*audit.problems(make_folds(tables, audit.labels, options_of(FoldOptions)))]
    return [f"{problem.where}: {problem.what}" for problem in problems], [] if problems else list(audit.remarks())


def test_a_clean_corpus_has_no_findings(corpus):
    assert findings(*corpus) == ([], [])


def test_everything_that_makes_the_score_false_is_found_at_once(corpus):
    tables, audio = corpus
    tables["utt2spk"] |= {"u40": "s0"}
    tables["utt2label"] |= {"u41": "c", "u07": "?"}
    audio["u42"].checksum, audio["u03"].checksum = "u10", "u02"
    assert sorted(findings(tables, audio)[0]) == [
        "utterance u03: the same audio as utterance u02, with another label",
        "utterance u07: it has no label",
        "utterance u40: speaker s0 is in the test set, and in training at utterance u00",
        "utterance u41: when it is tested, training has no label 'c'",
        "utterance u42: it is in the test set, and the same audio is in training at utterance u10",
    ]


def test_too_few_speakers(corpus):
    tables, audio = corpus
    two = tables | {"utt2split": {}, "utt2spk": {key: f"s{int(key > 'u23')}" for key in audio}}
    assert "too few" in findings(two, audio)[0][0]


def test_remarks_on_audio_and_on_shortcuts(corpus):
    tables, audio = corpus
    tables["utt2label"] = {key: "ab"[int(speaker[1]) % 2] for key, speaker in tables["utt2spk"].items()}
    for key, label in tables["utt2label"].items():
        audio[key].rate, audio[key].seconds = (
            (8000, audio[key].seconds + 5) if label == "a" else (16000, audio[key].seconds)
        )
    audio["u01"].peak, audio["u02"].clipped, audio["u09"].seconds = 0, 0.2, 0.1
    problems, remarks = findings(tables, audio)
    assert not problems
    assert remarks[:3] == ["Silent: utterance u01.", "Clipped: utterance u02.", "Shorter than 0.3 s: utterance u09."]
    assert [remark.split(" alone")[0] for remark in remarks[4:]] == ["The duration", "The sample rate"]
    assert "its headline is by person" in remarks[3]


@pytest.mark.parametrize("kind", ["spk", "label"])
@pytest.mark.parametrize(
    ("names", "alike"),
    [
        *((pair, True) for pair in ("3 003", "3 3.0", "P01 p1", "s_1 S-1", "José Jose", "TRUE 1", '"s1 s1', "5 5,0")),
        *(
            (pair, False)
            for pair in ("1_12 11_2", "-1 1", "B+ B-", "1.5 15", "s1.05 s1.5", "s1 s10", "+ -", "かき がき")
        ),
    ],
)
def test_names_that_may_be_one_stop_the_run(corpus, kind, names, alike):
    tables, audio = corpus
    old = dict(zip(["s0", "s1"] if kind == "spk" else "ab", names.split(), strict=True))
    tables[f"utt2{kind}"] = {key: old.get(name, name) for key, name in tables[f"utt2{kind}"].items()}
    assert any("may be one" in problem for problem in findings(tables, audio)[0]) == alike


@pytest.mark.parametrize(
    ("kind", "name", "every", "stops"),
    [("spk", "NA", 48, True), ("label", "NA", 9, True), ("label", "nan", 3, True), ("label", "NA", 3, False)],
)
def test_a_name_that_may_mean_missing_stops_the_run_unless_it_is_a_common_class(corpus, kind, name, every, stops):
    tables, audio = corpus
    tables[f"utt2{kind}"] |= dict.fromkeys(list(audio)[::every], name)
    problems, remarks = findings(tables, audio)
    assert any("may mean that it is missing" in problem for problem in problems) == stops
    assert stops or any("'NA' counts as a class" in remark for remark in remarks)


def test_many_whole_numbers_are_classes_if_several_speakers_have_each():
    keys = {f"u{speaker}-{label}": (speaker, label) for speaker in range(3) for label in range(32)}
    audio = {key: Measurement(1, key, 16000, 0.5, 0) for key in keys}
    for offset, continuous in (0, False), (20, True):
        tables = {
            "utt2spk": {key: str(speaker) for key, (speaker, _) in keys.items()},
            "utt2label": {key: str(label + offset * speaker) for key, (speaker, label) in keys.items()},
        }
        assert bool(list(Audit(tables, audio, labels_of(tables)).label_problems())) == continuous


def test_folds_from_a_column_are_in_natural_order_and_keep_speakers_apart(corpus):
    tables, audio = corpus
    del tables["utt2split"]
    tables["utt2fold"] = {key: ["f10", "f2", "f1"][index // 16] for index, key in enumerate(audio)}
    assert [fold.test[0] for fold in make_folds(tables, labels_of(tables), options_of(FoldOptions))] == [
        "u32",
        "u16",
        "u00",
    ]
    tables["utt2fold"]["u00"] = "f1"
    assert "speaker s0 is in the test set" in findings(tables, audio)[0][0]


def test_a_rare_rating_stops_classes_with_an_offer_of_the_other_kinds(corpus):
    tables, audio = corpus
    tables["utt2label"] = {key: str(2 + index % 2) for index, key in enumerate(audio)} | {"u47": "10"}
    audit = Audit(tables, audio, labels_of(tables))
    (problem,) = audit.problems(make_folds(tables, audit.labels, options_of(FoldOptions)))
    assert "label:ordinal or label:continuous" in problem.advice
    assert findings(tables, audio, "ordinal")[0] == findings(tables, audio, "continuous")[0] == []


@pytest.mark.parametrize(
    ("cell", "fault"),
    [
        ("2,50", ""),
        ("NA", "has no label"),
        (">3", "not a number"),
        ("-99", "missing"),
        ("999", "missing"),
        ("1,234", "thousands"),
    ],
)
def test_a_cell_among_numbers_is_read_or_named(corpus, cell, fault):
    tables, audio = corpus
    tables["utt2label"] = {key: str(index / 10) for index, key in enumerate(audio)} | {"u03": cell}
    problems = findings(tables, audio)[0]
    assert [each.startswith("utterance u03") and fault in each for each in problems] == [True] * bool(fault)


def test_ranks_that_are_words_need_their_order(corpus):
    tables, audio = corpus
    tables["utt2label"] = {key: ["None", "mild", "very bad"][index % 3] for index, key in enumerate(audio)}
    assert "not a number" in findings(tables, audio, "ordinal")[0][0]
    assert "not in --rank-order" in findings(tables, audio, "ordinal", rank_order="none mild")[0][0]
    assert findings(tables, audio, "ordinal", rank_order="none mild 'very bad'")[0] == []


def test_only_a_small_study_of_persons_repeats_its_folds_and_only_if_they_are_drawn():
    keys = [f"u{index}" for index in range(240)]
    for people, labels, repeats in (60, 60, 5), (120, 120, 1), (60, 7, 1):
        tables = {"utt2spk": {key: f"s{index % people}" for index, key in enumerate(keys)}}
        tables |= {"utt2label": {key: f"{index % labels}.5" for index, key in enumerate(keys)}}
        tables |= {"utt2checksum": {key: key for key in keys}}
        folds = make_folds(tables, labels_of(tables), options_of(FoldOptions))
        assert len({frozenset(fold.test) for fold in folds}) == 5 * repeats
        assert sorted(key for fold in folds for key in fold.test) == sorted(keys * repeats)
    with pytest.raises(UserError, match="every repeat would be the same"):
        make_folds(tables, labels_of(tables), options_of(FoldOptions, repeats=2, test_folds="speaker"))
