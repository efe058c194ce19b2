import numpy as np
import pytest
from sklearn.metrics import recall_score

from paraling.learners.calibration import softmax
from paraling.learners.criteria import ClassEvidence
from paraling.learners.fusion import ClassFusion, FusionOptions, held_out_fusion, weight_grid
from paraling.settings import options_of
from paraling.targets.classes import uar


@pytest.fixture
def streams(rng):
    labels = rng.choice(3, 600, p=[0.6, 0.3, 0.1])
    evidence = [strength * np.eye(3)[labels] + rng.normal(size=(600, 3)) for strength in (1.5, 1, 0)]
    return softmax(np.array(evidence)), ClassEvidence(labels, np.arange(600))


def test_seven_streams_have_230230_weightings():
    grid = weight_grid(7, 0.05)
    assert len(np.unique(grid, axis=0)) == 230_230 and grid.min() == 0 and np.allclose(grid.sum(axis=1), 1)


def test_the_grid_finds_the_best_uar(streams):
    posteriors, evidence = streams

    def score(weights):
        return recall_score(evidence.labels, np.tensordot(weights, posteriors, 1).argmax(axis=1), average="macro")

    best = max(score(np.array([a, b, 10 - a - b]) / 10) for a in range(11) for b in range(11 - a))
    assert score(
        ClassFusion.fit(posteriors, evidence, options_of(FusionOptions, fusion="grid", fusion_step=0.1)).weights
    ) == pytest.approx(best)


def test_smoothed_weights_follow_the_evidence_and_stay_even_without_it(streams):
    posteriors, evidence = streams
    strong, weak, useless = ClassFusion.fit(posteriors, evidence, options_of(FusionOptions)).weights
    assert strong > weak > useless and strong + weak + useless == pytest.approx(1)
    alike = np.stack([posteriors[0]] * 3)
    np.testing.assert_allclose(ClassFusion.fit(alike, evidence, options_of(FusionOptions)).weights, 1 / 3)


def test_the_plain_mean(streams):
    fused = ClassFusion.fit(*streams, options_of(FusionOptions, fusion="mean"))(streams[0])
    assert np.array_equal(fused.argmax(axis=1), streams[0].mean(axis=0).argmax(axis=1))


def test_the_fusion_of_calibrated_streams_is_calibrated(rng):
    labels = np.arange(8000) % 4
    posteriors = softmax(1.5 * (1.5 * np.eye(4)[labels] + rng.normal(size=(3, 8000, 4))))  # Bayes's own
    fusion = ClassFusion.fit(
        posteriors[:, :2000], ClassEvidence(labels[:2000], np.arange(2000) // 100), options_of(FusionOptions)
    )
    shares_right = []
    for answers in posteriors.mean(axis=0)[2000:], fusion(posteriors)[2000:]:
        about_70 = np.abs(answers.max(axis=1) - 0.7) < 0.1
        shares_right.append(np.mean((answers.argmax(axis=1) == labels[2000:])[about_70]))
    assert shares_right[0] > 0.9 and shares_right[1] == pytest.approx(0.7, abs=0.06)


@pytest.mark.parametrize("labels_of", [lambda speakers: speakers % 2, lambda speakers: np.arange(len(speakers)) % 2])
def test_a_lead_in_one_person_of_four_moves_the_weights_little_however_many_clips_they_have(labels_of):
    speakers = np.repeat(np.arange(4), 500)
    labels = labels_of(speakers)
    right = softmax(np.eye(2)[labels])
    posteriors = np.array([right, np.where(speakers[:, None] == 0, softmax(-9.0 * np.eye(2)[labels]), right)])
    by_people, by_clips = (
        ClassFusion.fit(posteriors, ClassEvidence(labels, each), options_of(FusionOptions)).weights[0]
        for each in (speakers, np.arange(2000))
    )
    assert 0.5 < by_people < 0.6 and by_clips > 0.8


def test_held_out_fusion_does_not_profit_from_a_lucky_stream(rng):
    speakers, scores = np.repeat(np.arange(20), 5), []
    evidence, settings = (
        ClassEvidence(speakers % 2, speakers),
        options_of(FusionOptions, fusion="grid", fusion_step=0.25),
    )
    for _ in range(40):
        posteriors = softmax(rng.normal(size=(4, 20, 2))[:, speakers])
        fused = (
            ClassFusion.fit(posteriors, evidence, settings)(posteriors),
            held_out_fusion(ClassFusion, posteriors, evidence, evidence.labels, settings, rng),
        )
        scores.append([uar(evidence.labels, each) for each in fused])
    on_its_choosers, held_out = np.mean(scores, axis=0)
    assert on_its_choosers > 0.62 and held_out == pytest.approx(0.5, abs=0.05)


def test_nine_streams_fuse_and_the_one_that_knows_gets_most_weight(rng):
    labels = np.arange(200) % 2
    posteriors = rng.dirichlet([1, 1], (9, 200))
    posteriors[4] = 0.4 + 0.2 * np.eye(2)[labels]
    fusion = ClassFusion.fit(posteriors, ClassEvidence(labels, np.arange(200) // 2), options_of(FusionOptions))
    assert fusion.weights[4] > 0.6 and np.mean(fusion(posteriors).argmax(axis=1) == labels) > 0.97
