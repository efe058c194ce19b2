import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from paraling.model.transformers import BoawTransformer, FisherTransformer, ThresholdingTransformer


@pytest.mark.parametrize("transformer", [BoawTransformer(votes=1), FisherTransformer()])
def test_a_grid_search_over_utterances_of_any_length(rng, transformer):
    labels = np.arange(40) % 2
    utterances = [rng.normal(0, 1 + label, (rng.integers(40, 80), 3)) for label in labels]
    grid = {f"{type(transformer).__name__.lower()}__size": np.array([4, 8])}
    assert (
        GridSearchCV(make_pipeline(transformer, StandardScaler(), SVC()), grid, cv=2)
        .fit(utterances, labels)
        .best_score_
        > 0.9
    )


def test_thresholding():
    transformer = ThresholdingTransformer(step=0.5)
    assert transformer.fit_transform([[[0.5, 0.5], [0, 1]]]).tolist() == [[0.5, 0, 1, 0.5]]
    with pytest.raises(ValueError, match="3 features"):
        transformer.transform([np.ones((2, 3))])


@pytest.mark.parametrize("transformer", [BoawTransformer(8), FisherTransformer(2), ThresholdingTransformer()])
def test_a_pipeline_gives_a_data_frame_when_asked(rng, transformer):
    utterances = list(rng.dirichlet([1, 1, 1], (5, 40)))
    plain = transformer.fit_transform(utterances)
    frame = make_pipeline(transformer).set_output(transform="pandas").fit_transform(utterances)
    assert np.array_equal(frame, plain) and frame.columns.is_unique
