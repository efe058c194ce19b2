from collections import Counter

import numpy as np
import pytest

from paraling import UserError
from paraling.evaluation.matching import MATCHINGS
from paraling.evaluation.pooling import Side
from paraling.evaluation.verdicts import beside_the_truth
from paraling.model.prediction import Prediction
from paraling.settings import options_of
from paraling.targets.classes import Classes
from paraling.targets.numbers import Numbers, Ranks
from paraling.targets.options import DecisionOptions

EMOTIONS = Classes(["angry", "calm", "neutral", "sad"])


def matched(own, labels, class_map=None, order=()):
    return MATCHINGS[type(own)](own.names, Counter(labels), class_map or {}, order or own.names)


def said(label, *answer):
    return Prediction(label, {}, value=label, interval=None, answer=answer)


def scored(own, labels, predictions, **arguments):
    matching, keys = matched(own, labels, **arguments), list(map(str, range(len(labels))))
    side = Side(keys, keys, [matching.truths[label] for label in labels])
    return beside_the_truth(side, predictions, matching, {"": own})


def test_the_decision_is_among_the_shared_classes_and_merged_ones_share_a_prior():
    answers = [said("sad", 0.2, 0.1, 0.1, 0.6), said("calm", 0.1, 0.5, 0.3, 0.1), said("angry", 0.4, 0.3, 0.3, 0)]
    class_map = {"calm": "neutral", "rage": "angry", "fury": "angry"}
    found = scored(EMOTIONS, ["rage", "neutral", "fury"], answers, class_map=class_map)
    assert found.target.names == ["angry", "neutral"]
    np.testing.assert_allclose(found.answers, [[2 / 3, 1 / 3], [1 / 5, 4 / 5], [4 / 7, 3 / 7]])
    assert (found.score, found.headline.baseline) == (1, 0.5)


def test_a_models_own_threshold_holds_when_its_classes_are_swapped():
    answers = [said("1", 0.7, 0.3), said("0", 0.9, 0.1)]
    found = scored(Classes(["0", "1"]), ["0", "1"], answers, class_map={"model:0": "1", "model:1": "0"})
    assert (found.predicted.tolist(), found.answers.tolist()) == ([0, 1], [[0.3, 0.7], [0.1, 0.9]])


def test_one_group_is_not_right_by_default():
    found = scored(EMOTIONS, ["sad", "sad"], [said("sad", 0, 0, 0, 1), said("calm", 0, 0.6, 0, 0.4)])
    assert (found.score, found.headline.baseline) == (0.5, 0.25)


@pytest.mark.parametrize(
    ("labels", "class_map", "message"),
    [
        (["angry", "calm", "Sad"], {}, "--class-map Sad=sad"),
        (["W", "T"], {}, "share no class"),
        (["sad", "W"], {}, "only the class sad"),
        (["sad", "calm"], {"happy": "sad"}, "no 'happy' to rename"),
        (["sad", "calm"], {"sad": "calm", "calm": "sad"}, "corpus:sad=calm"),
    ],
)
def test_names_that_do_not_match_stop(labels, class_map, message):
    with pytest.raises(UserError, match=message):
        matched(EMOTIONS, labels, class_map)


def test_no_answer_is_an_error_of_a_class():
    answers = [said("no", 0.9, 0.1), None, said("yes", 0.2, 0.8), None]
    found = scored(Classes(["no", "yes"]), ["no", "no", "yes", "yes"], answers)
    assert found.confusion_rows() == [
        ["truth", "no", "yes", "(no answer)", "recall"],
        ["no", 1, 0, 1, "50.00"],
        ["yes", 0, 1, 1, "50.00"],
    ]
    measures = {name: each.value for name, each in found.measures(options_of(DecisionOptions)).items()}
    assert measures == {"uar": 0.5, "auc": 0.25, "sensitivity": 0.5, "specificity": 0.5}


def test_no_answer_is_the_worst_number():
    found = scored(Numbers([]), ["1", "2", "5"], [said("1", 1, 0, 2), None, said("5", 5, 4, 6)])
    measures = found.measures(options_of(DecisionOptions))
    assert (measures["mae"].value, measures["coverage"].value) == pytest.approx((1, 2 / 3))


def test_ranks_that_the_model_lacks_count():
    own, answers = Ranks(["low", "high"]), [said("low", 0, 0, 0), said("high", 1, 1, 1), said("high", 1, 0, 1)]
    with pytest.raises(UserError, match="needs its place in --rank-order"):
        matched(own, ["low", "mid"])
    found = scored(own, ["1", "mid", "High"], answers, class_map={"1": "low"}, order=["low", "mid", "high"])
    assert (found.truth.tolist(), found.predicted.tolist()) == ([0, 1, 2], [0, 2, 2])
    assert found.answers[2].tolist() == [2, 0, 2]
