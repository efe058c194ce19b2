"""Choosing C by speaker-wise cross-validation, and the calibrated classifier that results."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from paraling.corpus.data_dir import TrainingSet
from paraling.learners.calibration import Calibration, calibrate
from paraling.learners.criteria import Evidence
from paraling.learners.primal import PrimalSolver
from paraling.learners.svm import (
    MOST_FOR_GRAM,
    SvmOptions,
    Svms,
    binary_problems,
    class_scores,
    sample_weights,
    side_weights,
    train_duals,
    train_primals,
)
from paraling.types import Bools, Floats, Ints

DUEL_SHARPNESS = 4  # one-vs-one decisions are divided by this fraction of their spread before they are summed
SAFE_C, LEAST_WORTH = 6, 0.1
SAFE_C_SAMPLE = 300  # utterances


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

    def posteriors(self, vectors: Floats) -> Floats:
        decisions = Svms(self.mixing, self.intercepts).decisions(vectors.astype(np.float64) @ self.basis.T)
        return self.calibration(class_scores(decisions, self.problems, self.sharpness)).mean(axis=0)


@dataclass(frozen=True)
class Trial:
    """One value of C, cross-validated."""

    c: float
    folds: list[Svms]
    intercepts: Floats  # of each problem, which replace the folds' own
    sharpness: float
    calibration: Calibration
    posteriors: Floats  # of the utterances that some fold holds out
    merit: tuple[float, float]


def safe_c(vectors: Floats, worth: float = 1) -> float:
    """SAFE_C ÷ the typical length of a row of the Gram matrix. The best C is rarely far from it.

    That length is a vector's squared length if the vectors are unrelated, and more as they are many and alike. Where
    an utterance is `worth` less than 1, as its label is its speaker's, a larger C would learn the voices by heart.
    """
    sample = vectors[:: 1 + len(vectors) // SAFE_C_SAMPLE]
    squares = np.square(sample @ sample.T, dtype=np.float64)
    between = (squares.sum() - squares.trace()) / max(squares.size - len(squares), 1)
    length = float(np.sqrt(squares.diagonal().mean() + (len(vectors) - 1) * between))
    return SAFE_C * max(worth, LEAST_WORTH) / max(length, 1e-9)


def choose(trials: Sequence[Trial], safe: Trial, evidence: Evidence, options: SvmOptions) -> Trial:
    """The best of `trials` or, cautiously, the best of those that clearly beat `safe`."""
    if options.choose == "cautious":
        trials = [each for each in trials if evidence.clearly_better(each.posteriors, safe.posteriors)]
    return max(trials, key=lambda trial: trial.merit, default=safe)


def shared_intercepts(projections: Floats, evidence: Evidence, problems: Ints) -> Floats:
    """For each problem, what puts 0 midway between its two sides' held-out projections.

    A fold's own intercept follows how many of each class it trained on, and so tells which classes it held out.
    Where features are weak that is all that varies, and pooled folds would score far from chance on noise.
    """
    sides = np.array([(problems.T[evidence.labels] == sign) * evidence.weights[:, None] for sign in (1, -1)])
    mass = sides.sum(axis=1)
    means = (sides * projections).sum(axis=1) / np.maximum(mass, 1e-30)
    return np.where(mass.all(axis=0), -means.mean(axis=0), 0)


class Search:
    """Cross-validation of standardised `vectors`. `held_out` has a mask for each inner fold."""

    def __init__(
        self,
        vectors: Floats,
        train: TrainingSet,
        held_out: list[Bools],
        options: SvmOptions,
        seed: int,
        as_tested: Floats | None = None,
        leanings: Floats | None = None,
    ) -> None:
        """`as_tested` replaces `vectors` for an utterance while it is held out.

        `leanings`, features × classes, says which class each feature speaks for, where that is known.
        """
        self.vectors, self.labels, self.held_out, self.options = vectors, train.labels, held_out, options
        self.scored = np.any(held_out, axis=0)
        self.evidence = Evidence(train.labels[self.scored], train.speakers[self.scored])
        self.problems = binary_problems(len(train.target.outputs), options)
        self.expected = None if leanings is None else vectors @ (leanings @ self.problems.T)
        self.gram = (vectors @ vectors.T).astype(np.float64) if len(vectors) <= MOST_FOR_GRAM else None
        if self.gram is None:
            self.solver = PrimalSolver(vectors)
            self.tested_kernel = vectors if as_tested is None else as_tested
        else:
            self.tested_kernel = self.gram if as_tested is None else as_tested @ vectors.T
        rng = np.random.default_rng(seed)
        self.rows = [np.flatnonzero(~mask) for mask in held_out] + [np.arange(len(vectors))]  # the last: all
        self.weights = [sample_weights(train.labels[rows], train.speakers[rows], options, rng) for rows in self.rows]
        self.trials: dict[float, Trial] = {}
        self.best = self._search()

    def _search(self) -> Trial:
        grid = sorted(self.options.svm_c)
        safe = safe_c(self.vectors, float(self.evidence.worth.mean()))
        start = int(np.abs(np.log(np.array(grid) / safe)).argmin())
        if self.options.svm_search == "grid":
            for c in grid:
                self._try(c)
        else:
            best = self._try(grid[start]).merit
            for direction in grid[start + 1 :], grid[:start][::-1]:
                for c in direction:
                    if self._try(c).merit <= best:
                        break
                    best = self.trials[c].merit
        trials = [self.trials[c] for c in sorted(self.trials)]
        return choose(trials, self.trials[grid[start]], self.evidence, self.options)

    def _train(self, folds: list[int], c: float) -> list[Svms]:
        sets = [(self.rows[fold], self.weights[fold]) for fold in folds]
        costs = c * side_weights(self.problems, self.options)
        if self.gram is None:
            # Each fold starts from its own SVMs at the nearest C, which have not seen its held-out labels.
            nearest = min(self.trials.values(), key=lambda trial: abs(np.log(trial.c / c)), default=None)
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
        projections = svms.projections(self.vectors if self.gram is None else self.gram)
        signs = np.where(np.sum(projections * expected, axis=1) < 0, -1, 1).astype(np.int8)
        return Svms(svms.coefficients * signs[..., None], svms.intercepts * signs, svms.bounded)

    def _try(self, c: float) -> Trial:
        smaller = max((value for value in self.trials if value < c), default=None)
        known = (
            {fold: svms for fold, svms in enumerate(self.trials[smaller].folds) if not svms.bounded} if smaller else {}
        )
        needed = [fold for fold in range(len(self.held_out)) if fold not in known]
        if smaller and not needed:
            self.trials[c] = replace(self.trials[smaller], c=c)
            return self.trials[c]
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
        merit = self.evidence.merit(posteriors)
        self.trials[c] = Trial(c, folds, intercepts, sharpness, calibration, posteriors, merit)
        return self.trials[c]

    def classifier(self) -> Classifier:
        """Retrained on everything with the best C. Downsampling in cross-validation keeps its folds' models."""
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
