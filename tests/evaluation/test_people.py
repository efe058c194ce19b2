"""Answers by person: pooling, thresholds, and the permutation test."""

import numpy as np
import pytest

from paraling.evaluation.permutation import FoldVectors, Permutations, Study, in_few_columns
from paraling.evaluation.pooling import Side, are_of_people
from paraling.learners.fusion import FusionOptions
from paraling.learners.svm import SvmOptions
from paraling.model.decision import Cutoff, decide, mean_by_person
from paraling.settings import options_of
from paraling.targets.classes import Classes
from paraling.targets.kinds import Kind
from paraling.targets.options import DecisionOptions, positive_place


def test_each_task_of_a_person_counts_once():
    means = mean_by_person(np.array([[1.0], [1], [1], [7], [4]]), np.array([0, 0, 0, 1, 0]), list("aaaab"))
    assert means.tolist() == [[2.5], [7]]


def test_a_target_is_of_persons_if_each_named_speaker_has_one_label():
    train = Side(list("uvw"), list("aab"), list("xxy"))
    tests = {("c", "c", "x", "?"): True, ("c", "c", "x", "y"): False, ("c", "unknown-test-speakers", "x", "?"): False}
    for (*speakers, first, second), wanted in tests.items():
        assert are_of_people([(train, Side(list("pq"), speakers, [first, second]))]) == wanted


@pytest.mark.parametrize(
    ("names", "positive"),
    [
        ("ALS HC", 0),
        ("Control PD", 1),
        ("0 1", 1),
        ("no yes", 1),
        ("cold non-cold", 0),
        ("female male", -1),
        ("a b c", -1),
    ],
)
def test_the_condition_is_the_class_that_is_not_named_as_controls_are(names, positive):
    assert positive_place(Classes(names.split()), options_of(DecisionOptions)) == positive


@pytest.mark.parametrize("patients", [9, 30])
def test_a_threshold_gives_new_patients_the_wanted_sensitivity(rng, patients):
    target, truth, reached = Classes(["no", "yes"]), np.repeat([0, 1], patients), []
    for _ in range(400):
        seen, new = (np.column_stack([1 - sick, sick]) for sick in rng.beta(2 + 2 * truth, 3, (2, len(truth))))
        cutoff = Cutoff.fit(target, truth, np.arange(len(truth)), seen, options_of(DecisionOptions, sensitivity=0.9))
        reached.append(decide(target, new, cutoff)[truth == 1].mean())
    assert 0.9 <= np.mean(reached) < 0.94
    apart = np.array([[0.9, 0.1], [0.1, 0.9]])[truth]
    assert (
        Cutoff.fit(target, truth, np.arange(len(truth)), apart, options_of(DecisionOptions, sensitivity=0.9)).threshold
        == 0.5
    )


def study(rng, kind, strength):
    """18 people with two recordings each, in three folds."""
    people = np.repeat(np.arange(18), 2)
    values = (np.arange(18) % 2 if kind == "class" else rng.permutation(18) // 2)[people]
    vectors = (
        rng.normal(size=(18, 60))[people] + rng.normal(size=(36, 60)) + strength * (values / values.std())[:, None]
    )
    vectors = ((vectors - vectors.mean(axis=0)) / vectors.std(axis=0)).astype("f")
    everyone = Side([f"u{row}" for row in range(36)], list(map(str, people)), list(map(str, values)))
    groups = np.argsort(np.argsort(values[::2], kind="stable"))[people] % 3  # balanced, as drawn folds are
    folds = [
        FoldVectors(
            "",
            everyone.where(~test),
            np.zeros(24, bool),
            everyone.where(test),
            [in_few_columns(vectors[~test], vectors[test])],
        )
        for test in (groups == fold for fold in range(3))
    ]
    options = options_of(SvmOptions, inner_folds=3), options_of(FusionOptions), options_of(DecisionOptions)
    return Study(Kind(kind), folds, *options, 0)


@pytest.mark.parametrize(("kind", "chance"), [("class", 0.5), ("ordinal", 0), ("continuous", 0)])
def test_exchanged_labels_score_at_chance_and_a_real_effect_stands_out(rng, kind, chance):
    real = study(rng, kind, 0.6)
    true, exchanged = real.labels(0), real.labels(1)
    for fold in real.folds:
        assert sorted(map(true.get, fold.test.speakers)) == sorted(map(exchanged.get, fold.test.speakers))
    assert true != exchanged
    assert Permutations([], "", list(map(real.score, range(20)))).p == 1 / 20
    assert np.mean([study(rng, kind, 0).score(0) for _ in range(25)]) == pytest.approx(
        chance, abs=0.07 if chance else 0.15
    )
