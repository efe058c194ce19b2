from itertools import groupby, product

import numpy as np
import pytest
from scipy.special import log_softmax

from paraling.errors import UserError
from paraling.settings import options_of
from paraling.streams.reading import COLUMNS, ReadingOptions, Recogniser, align, fit_features


@pytest.mark.parametrize("tokens", [[1], [1, 2], [1, 1, 2], [2, 1, 2]])
def test_the_alignment_is_the_best_of_all_paths_that_spell_the_text(rng, tokens):
    scores, tokens = rng.normal(size=(6, 3)), np.array(tokens)
    spelling = (path for path in product(range(3), repeat=6) if [s for s, _ in groupby(path) if s] == tokens.tolist())
    places = align(scores, tokens, 0)
    assert tuple(np.where(places < 0, 0, tokens[places])) == max(
        spelling, key=lambda path: scores[range(6), path].sum()
    )


def features(heard, text):
    """`_` is the blank. Each heard symbol leads the others by 5 nats."""
    scores, tokens = (np.array(["_ abc".index(each) for each in symbols]) for symbols in (heard, text))
    return dict(zip(COLUMNS, fit_features(log_softmax(5.0 * np.eye(5)[scores], 1), tokens, 0, 1, 0.02), strict=True))


def test_a_wrong_letter_counts_against_its_word():
    right, wrong = features("_ab ___ca_", "ab ca"), features("_ab ___cb_", "ab ca")
    assert (right["words_recognised"], right["misfit"], right["gap_longest"]) == pytest.approx((1, 0, np.log(1.1)))
    assert (wrong["words_recognised"], wrong["letters_recognised"], wrong["words_fitting"]) == (0.5, 0.75, 0.5)
    assert wrong["misfit"] == pytest.approx(np.log1p(5 / 4))
    assert np.isfinite(list(features("__", "aab cc").values())).all()


def test_a_text_is_spelt_as_it_is_said_or_refused(models):
    recogniser = Recogniser(options_of(ReadingOptions, reading_model=models / "wav2vec2"))
    assert recogniser.spelt("Café, [cough] well-fed!").tolist() == recogniser.spelt("CAFE WELL FED").tolist()
    for text in "3 bears", "…":
        with pytest.raises(UserError):
            recogniser.spelt(text)
