"""SVMs in cross-validation, and the calibrated classifier that results."""

from dataclasses import dataclass, replace

import numpy as np

from paraling.corpus.data_dir import TrainingSet
from paraling.learners.calibration import Calibration, calibrate
from paraling.learners.criteria import ClassEvidence, Evidence
from paraling.learners.selection import Search, Trial
from paraling.learners.svm import (
    Svms,
    binary_problems,
    class_scores,
    sample_weights,
    side_weights,
    train_duals,
    train_primals,
)
from paraling.types import Floats, Ints

DUEL_SHARPNESS = 4  # one-vs-one decisions are divided by this fraction of their spread before they are summed


@dataclass(frozen=True)
class Classifier:
    """One or many linear SVMs, whose posteriors are averaged.

    A single model's weights are the rows of `basis`. An ensemble with more weight vectors than training
    utterances keeps those utterances as its basis instead, and `mixing` makes each weight vector from them.
    """

    basis: Floats
    mixing: Floats  # models × problems × rows of the basis
    intercepts: Floats
    problems: Ints
    sharpness: float
    calibration: Calibration

    def answers(self, vectors: Floats) -> Floats:
        decisions = Svms(self.mixing, self.intercepts).decisions(vectors.astype(np.float64) @ self.basis.T)
        return self.calibration(class_scores(decisions, self.problems, self.sharpness)).mean(axis=0)

    def shares(self, answers: Floats) -> Floats:
        return answers


@dataclass(frozen=True)
class SvmTrial(Trial):
    folds: list[Svms]
    intercepts: Floats  # of each problem, which replace the folds' own
    sharpness: float
    calibration: Calibration


def shared_intercepts(projections: Floats, evidence: Evidence, problems: Ints) -> Floats:
    """For each problem, what puts 0 midway between its two sides' held-out projections.

    A fold's own intercept follows how many of each class it trained on, and so tells which classes it held out.
    Where features are weak that is all that varies, and pooled folds would score far from chance on noise.
    """
    sides = np.array([(problems.T[evidence.labels] == sign) * evidence.weights[:, None] for sign in (1, -1)])
    mass = sides.sum(axis=1)
    means = (sides * projections).sum(axis=1) / np.maximum(mass, 1e-30)
    return np.where(mass.all(axis=0), -means.mean(axis=0), 0)


class SvmSearch(Search[SvmTrial]):
    evidence_type = ClassEvidence
    hinged = True
    presumes_speakers_help = True

    def _prepare(self, train: TrainingSet, seed: int, leanings: Floats | None) -> None:
        self.problems = binary_problems(len(train.target.outputs), self.options)
        self.expected = None if leanings is None else self.vectors @ (leanings @ self.problems.T)
        rng = np.random.default_rng(seed)
        self.weights = [
            sample_weights(train.labels[rows], train.speakers[rows], self.options, rng) for rows in self.rows
        ]

    def _train(self, folds: list[int], c: float) -> list[Svms]:
        sets = [(self.rows[fold], self.weights[fold]) for fold in folds]
        costs = c * side_weights(self.problems, self.options)
        if self.gram is None:
            # Each fold starts from its own SVMs at the nearest C, which have not seen its held-out labels.
            nearest = self._nearest_trial(c)
            guesses = [nearest.folds[fold] for fold in folds] if nearest else []
            trained = train_primals(self.solver, self.labels, sets, self.problems, costs, guesses)
        else:
            trained = [train_duals(self.gram, self.labels, *each, self.problems, costs) for each in sets]
        return [self._oriented(svms, rows) for svms, (rows, _) in zip(trained, sets, strict=True)]

    def _oriented(self, svms: Svms, rows: Ints) -> Svms:
        """Turns round any SVM that goes against the features' leanings.

        Such features come from models that saw the held-out labels. Where those are wrong by chance about two
        similar speakers, they are wrong about both, so reversing them would gain in cross-validation and nowhere else.
        """
        if self.expected is None:
            return svms
        expected = np.zeros_like(self.expected)
        expected[rows] = self.expected[rows] - self.expected[rows].mean(axis=0)
        projections = svms.projections(self.kernel)
        signs = np.where(np.sum(projections * expected, axis=1) < 0, -1, 1).astype(np.int8)
        return Svms(svms.coefficients * signs[..., None], svms.intercepts * signs, svms.bounded)

    def _try(self, c: float) -> SvmTrial:
        smaller = max((value for value in self.trials if value < c), default=None)
        known = (
            {fold: svms for fold, svms in enumerate(self.trials[smaller].folds) if not svms.bounded} if smaller else {}
        )
        needed = [fold for fold in range(len(self.held_out)) if fold not in known]
        if smaller and not needed:
            return replace(self.trials[smaller], c=c)
        known |= dict(zip(needed, self._train(needed, c), strict=True))
        folds = [known[fold] for fold in sorted(known)]
        projections = np.zeros((len(self.weights[0]), len(self.labels), len(self.problems)))
        for svms, mask in zip(folds, self.held_out, strict=True):
            projections[:, mask] = svms.projections(self.tested_kernel[mask])
        projections = projections[:, self.scored]
        intercepts = shared_intercepts(projections.mean(axis=0), self.evidence, self.problems)
        decisions = projections + intercepts
        sharpness = DUEL_SHARPNESS / max(float(decisions.std()), 1e-12)
        scores = class_scores(decisions, self.problems, sharpness)
        calibration = calibrate(scores, self.evidence)
        posteriors = calibration(scores).mean(axis=0)
        return SvmTrial(c, posteriors, self.evidence.merit(posteriors), folds, intercepts, sharpness, calibration)

    def predictor(self) -> Classifier:
        """Downsampling in cross-validation keeps its folds' models."""
        best = self.best
        keep_folds = self.options.imbalance == "downsample" and len(self.held_out) > 1
        models = best.folds if keep_folds else self._train([-1], best.c)
        mixing = np.concatenate([svms.coefficients for svms in models])
        intercepts = np.tile(best.intercepts, (len(mixing), 1))
        basis = self.vectors
        if self.gram is None and intercepts.size > basis.shape[1]:
            basis = np.eye(basis.shape[1], dtype=np.float32)
        elif self.gram is None or intercepts.size <= len(basis):
            weights = mixing.reshape(intercepts.size, -1).astype(np.float32)
            basis = weights if self.gram is None else weights @ basis
            mixing = np.eye(intercepts.size).reshape(*intercepts.shape, -1)
        return Classifier(basis, mixing.astype(np.float32), intercepts, self.problems, best.sharpness, best.calibration)
