import numpy as np
import pytest

from paraling.evaluation.scores import Predictions


def test_a_worked_example_with_an_absent_class_and_an_unlabelled_utterance():
    truth, guesses = np.array([0, 0, 0, 0, 1, 1, -1]), [0, 0, 0, 1, 1, 2, 0]
    predictions = Predictions(["a", "b", "c"], list("tuvwxyz"), ["s"] * 7, truth, np.eye(3)[guesses])
    assert predictions.confusion.tolist() == [[3, 1, 0], [0, 1, 1], [0, 0, 0]]
    assert predictions.uar == pytest.approx((3 / 4 + 1 / 2) / 2)
    assert predictions.accuracy == pytest.approx(4 / 6)
    np.testing.assert_equal(predictions.recalls, [0.75, 0.5, np.nan])
