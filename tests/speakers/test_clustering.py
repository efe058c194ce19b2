from itertools import combinations

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from paraling.speakers.finder import Dendrogram, adjusted_rand_index, fit_finder, rehearsal_groups
from paraling.speakers.glr import cluster_by_glr, cost, sufficient_statistics
from paraling.speakers.whitening import Rehearsal


def likelihood_ratio(first, second):
    return cost(first + second) - cost(first) - cost(second)


def plain_ratio(first, second):
    def spread(frames):
        return len(frames) * np.log(np.linalg.det(np.cov(frames.T, bias=True)))

    return (spread(np.vstack([first, second])) - spread(first) - spread(second)) / 2


def test_glr_by_hand_and_by_formula(rng):
    # Each part has a variance of 1, and together they have 5.
    first, second = (sufficient_statistics(np.array(part)) for part in ([[0.0], [2]], [[4.0], [6]]))
    assert likelihood_ratio(first, second) == pytest.approx(2 * np.log(5), abs=1e-4)
    a, b = rng.normal(size=(40, 3)), rng.normal(1, 2, (25, 3))
    assert likelihood_ratio(sufficient_statistics(a), sufficient_statistics(b)) == pytest.approx(
        plain_ratio(a, b), abs=1e-3
    )


def test_glr_merges_as_a_plain_loop_does(rng):
    utterances = [rng.normal(rng.normal(size=2), 1, (rng.integers(10, 40), 2)) for _ in range(12)]
    clusters = [[index] for index in range(12)]
    while len(clusters) > 4:
        a, b = min(
            combinations(clusters, 2),
            key=lambda pair: plain_ratio(*(np.vstack([utterances[i] for i in c]) for c in pair)),
        )
        clusters = [cluster for cluster in clusters if cluster not in (a, b)] + [a + b]
    found = cluster_by_glr(map(sufficient_statistics, utterances), 4)
    assert {frozenset(np.flatnonzero(found == number)) for number in found} == set(map(frozenset, clusters))


def test_the_rand_index_is_scikit_learns(rng):
    cases = [rng.integers(4, size=(2, 30)) for _ in range(9)]
    for first, second in *cases, np.zeros((2, 5), int), np.tile(np.arange(5), (2, 1)), np.zeros((2, 1), int):
        assert adjusted_rand_index(first, second) == pytest.approx(adjusted_rand_score(first, second))


@pytest.mark.parametrize("width", [150, 900])
@pytest.mark.parametrize("count", [1, 2, 60])
def test_unequal_speakers_are_found_though_emotion_varies_more(rng, count, width):
    emotions = rng.normal(0, 2, (4, width))

    def speech(count):
        speakers = np.repeat(np.arange(count), rng.integers(4, 30, count))
        vectors = rng.normal(size=(count, width))[speakers] + rng.choice(emotions, len(speakers))
        noise = rng.normal(0, 0.7, (2, *vectors.shape))
        return {"useless": noise[0].astype("f"), "voice": (vectors + noise[1]).astype("f")}, speakers

    (views, speakers), (test_views, test_speakers) = speech(16), speech(count)
    finder, rehearsed = fit_finder(Rehearsal.of(views, speakers, rehearsal_groups(speakers, rng)), told_count=False)
    assert adjusted_rand_index(speakers, rehearsed) > 0.95
    assert adjusted_rand_index(test_speakers, finder.find(test_views)) > 0.95
    assert len(set(finder.find(test_views, 3))) == 3


def test_utterances_beyond_the_limit_join_the_right_cluster_even_if_sorted_by_speaker(rng, monkeypatch):
    monkeypatch.setattr("paraling.speakers.finder.MOST_CLUSTERED", 30)
    speakers = np.sort(rng.integers(3, size=1200))
    points = np.eye(3)[speakers] + rng.normal(0, 0.05, (1200, 3))
    assert adjusted_rand_index(speakers, Dendrogram([points]).cut(0, 3)) == 1


@pytest.mark.parametrize("count", [1, 4])
def test_past_its_limit_glr_assigns_the_other_utterances(rng, monkeypatch, count):
    monkeypatch.setattr("paraling.speakers.glr.MOST_MERGED", 12)
    speakers = np.arange(60) % count
    utterances = (rng.normal(3 * np.eye(4)[speaker], 1, (80, 4)) for speaker in speakers)
    found = cluster_by_glr(map(sufficient_statistics, utterances), count)
    assert adjusted_rand_index(speakers, found) == 1
