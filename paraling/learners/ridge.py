"""Ridge regression: ½|w|² + C·Σ weight·(y − w·x − b)², for a target with a variance of 1.

On a Gram matrix, one eigendecomposition gives every C, inner fold and target exactly. Past that size, the SVMs'
primal solver does the same work without their hinge.
"""

from dataclasses import dataclass

import numpy as np

from paraling.corpus.data_dir import TrainingSet
from paraling.corpus.people import person_weights
from paraling.learners.criteria import NumberEvidence
from paraling.learners.scale import Scale, fit_scale
from paraling.learners.selection import Search, Trial
from paraling.learners.sharing import shared
from paraling.types import Floats, Ints

NEGLIGIBLE = 1e-9  # of the largest eigenvalue


@dataclass(frozen=True)
class Regressor:
    weights: Floats
    offset: float
    scale: Scale

    def answers(self, vectors: Floats) -> Floats:
        return self.scale(vectors.astype(np.float64) @ self.weights + self.offset)

    def shares(self, answers: Floats) -> Floats:
        return self.scale.thirds(answers)


@dataclass(frozen=True)
class Spectrum:
    """Of the Gram matrix of vectors that are centred and weighted."""

    roots: Floats  # of the weights
    values: Floats
    axes: Floats  # utterances × values

    def coefficients(self, targets: Floats, c: float, left_out: list[Ints]) -> Floats:
        """Utterances × models: the dual coefficients without each set of rows, whose own are 0.

        With M the map from targets to residuals, leaving out the rows g subtracts M[:, g]·M[g, g]⁻¹·(M·y)[g] from M·y.
        """
        penalty, constant = 1 / (2 * c), self.roots / np.linalg.norm(self.roots)
        fitted = self.values / (self.values + penalty)

        def residuals(columns: Floats) -> Floats:
            return columns - np.outer(constant, constant @ columns) - self.axes * fitted @ (self.axes.T @ columns)

        columns = np.tile((self.roots * targets)[:, None], len(left_out))
        of_all = residuals(columns[:, :1])[:, 0]
        for model, rows in enumerate(left_out):
            own = np.column_stack([constant[rows], self.axes[rows] * np.sqrt(fitted)])
            columns[rows, model] -= np.linalg.solve(np.eye(len(rows)) - own @ own.T, of_all[rows])
        return self.roots[:, None] * residuals(columns) / penalty


@shared
def spectrum_of(kernel: Floats, weights: Floats) -> Spectrum:
    """`kernel` is the Gram matrix or, where that is quicker, vectors with fewer columns than rows."""
    roots, shares = np.sqrt(weights), weights / weights.sum()
    centred = (kernel - shares @ kernel) * roots[:, None]
    is_gram = kernel.shape[0] == kernel.shape[1]
    values, axes = np.linalg.eigh((centred - (centred @ shares)[:, None]) * roots if is_gram else centred.T @ centred)
    real = values > NEGLIGIBLE * max(values[-1], NEGLIGIBLE)
    values, axes = values[real], axes[:, real]
    return Spectrum(roots, values, axes if is_gram else centred @ axes / np.sqrt(values))


@dataclass(frozen=True)
class RidgeTrial(Trial):
    folds: Floats  # basis × inner folds
    scale: Scale


class RidgeSearch(Search[RidgeTrial]):
    evidence_type = NumberEvidence
    hinged = False

    def _prepare(self, train: TrainingSet, seed: int, leanings: Floats | None) -> None:
        worth = person_weights(train.speakers, train.labels)
        self.weights = (worth / worth.mean()).round(9)  # so that targets with even weights share a spectrum
        self.mean = float(np.average(train.labels, weights=worth))
        self.deviation = float(np.sqrt(np.average(np.square(train.labels - self.mean), weights=worth))) or 1
        self.targets = (train.labels - self.mean) / self.deviation
        self.expected = None
        if leanings is not None:
            values = train.target.from_bands(np.eye(leanings.shape[1]))[:, 0]
            self.expected = self.vectors @ (leanings @ (values - values.mean()))
        if self.gram is not None:
            is_tall = self.vectors.shape[1] < len(self.vectors)
            self.spectrum = spectrum_of(self.vectors if is_tall else self.gram, self.weights)

    def _train(self, folds: list[int], c: float) -> tuple[Floats, Floats]:
        """Basis × folds of coefficients, and the offsets that put each fold's mean prediction at 0.

        A fold's own mean of the labels would tell which it held out, so all share that of the whole training set.
        """
        weights = np.zeros((len(self.labels), len(folds)))
        for column, fold in enumerate(folds):
            weights[self.rows[fold], column] = self.weights[self.rows[fold]]
        if self.gram is None:
            start = np.zeros((self.vectors.shape[1] + 1, len(folds)))
            if nearest := self._nearest_trial(c):  # each fold's own, which has not seen its held-out labels
                start[:-1] = nearest.folds[:, folds]
            coefficients = self.solver.solve(self.targets[:, None], c * weights, start)[0][:-1]
        else:
            coefficients = self.spectrum.coefficients(self.targets, c, [np.flatnonzero(own == 0) for own in weights.T])
        projections = self.kernel @ coefficients
        means = np.average(projections, axis=0, weights=weights)
        if self.expected is None:
            return coefficients, -means
        # As with an SVM, reading features backwards that were learnt from the labels gains only in cross-validation.
        signs = np.where(self.expected @ (weights * (projections - means)) < 0, -1, 1).astype(np.int8)
        return coefficients * signs, -means * signs

    def _try(self, c: float) -> RidgeTrial:
        coefficients, offsets = self._train(list(range(len(self.held_out))), c)
        estimates = np.zeros(len(self.labels))
        for fold, mask in enumerate(self.held_out):
            estimates[mask] = self.tested_kernel[mask] @ coefficients[:, fold] + offsets[fold]
        estimates = self.mean + self.deviation * estimates[self.scored]
        scale = fit_scale(estimates, self.evidence, self.options.interval_coverage, self.labels)
        answers = scale(estimates)
        return RidgeTrial(c, answers, self.evidence.merit(answers), coefficients, scale)

    def predictor(self) -> Regressor:
        coefficients, offsets = self._train([-1], self.best.c)
        weights = coefficients[:, 0] if self.gram is None else np.einsum("i,ij", coefficients[:, 0], self.vectors)
        return Regressor(self.deviation * weights, self.mean + self.deviation * float(offsets[0]), self.best.scale)
