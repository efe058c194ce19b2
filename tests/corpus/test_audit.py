import pytest

from helpers import options
from paraling.corpus.audit import Audit, Measurement
from paraling.corpus.folds import FoldOptions, make_folds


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


def findings(tables, audio):
    audit = Audit(tables, audio, ("label",))
    problems = [*audit.label_problems()] or [*audit.problems(make_folds(tables, ("label",), options(FoldOptions)))]
    return [f"{problem.where}: {problem.what}" for problem in problems], list(audit.remarks())


def test_a_clean_corpus_has_no_findings(corpus):
    assert findings(*corpus) == ([], [])


def test_everything_that_makes_the_score_false_is_found_at_once(corpus):
    tables, audio = corpus
    tables["utt2spk"] |= {"u40": "s0", "u05": "S1"}
    tables["utt2label"] |= {"u41": "A", "u07": "?"}
    audio["u42"].checksum, audio["u03"].checksum = "u10", "u02"
    assert sorted(findings(tables, audio)[0]) == [
        "speakers: 'S1' and 's1' may be one person",
        "utterance u03: the same audio as utterance u02, with another label",
        "utterance u07: it has no label",
        "utterance u40: speaker s0 is in the test set, and in training at utterance u00",
        "utterance u41: when it is tested, training has no label 'A', though it has 'a'",
        "utterance u42: it is in the test set, and the same audio is in training at utterance u10",
    ]


def test_too_few_speakers_and_continuous_labels(corpus):
    tables, audio = corpus
    two = tables | {"utt2split": {}, "utt2spk": {key: f"s{int(key > 'u23')}" for key in audio}}
    assert "too few" in findings(two, audio)[0][0]
    tables["utt2label"] = {key: f"0,{key[1:]}" for key in audio}
    assert "continuous" in findings(tables, audio)[0][0]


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
    assert [remark.split(" alone")[0] for remark in remarks[3:]] == ["The duration", "The sample rate", "The speaker"]
