"""Linear SVMs for many utterances, whose memory and time for an iteration grow only linearly with them.

It minimises ½|w|² + C·Σ weight·max(0, 1 − y·(w·x + b))², the squared hinge that LIBLINEAR also defaults to, by
conjugate gradients with an exact line search. All folds and classes advance in the same two matrix products.
"""

import numpy as np

from paraling.types import Floats

TOLERANCE, MOST_ITERATIONS, NEWTON_STEPS = 0.01, 150, 3


def _columns_dot(first: Floats, second: Floats) -> Floats:
    return np.einsum("ij,ij->j", first, second)


def solve_primal(vectors: Floats, signs: Floats, costs: Floats) -> tuple[Floats, Floats]:
    """Weights (features × problems) and intercepts, given utterances × problems of ±1 and of C × sample weight."""
    signs, costs = signs.astype(np.float32), 2 * costs.astype(np.float32)
    # The intercept is the weight of a constant feature, on the scale of the vectors' main directions.
    constant = max(1.0, 0.15 * vectors.shape[1] ** 0.5)
    weights = np.zeros((vectors.shape[1] + 1, signs.shape[1]), dtype=np.float32)
    decisions, direction, previous = np.zeros_like(signs), np.zeros_like(weights), np.ones_like(weights)

    def slopes(at: Floats) -> tuple[Floats, Floats]:
        """The loss's first and second derivative by each decision."""
        curvature = costs * (signs * at < 1)
        return curvature * (at - signs), curvature

    for iteration in range(MOST_ITERATIONS):
        pull = slopes(decisions)[0]
        gradient = weights + np.vstack([(pull.T @ vectors).T, constant * pull.sum(axis=0)])
        # The objective is 1-strongly convex, so the gradient's length bounds the distance to the optimum.
        if iteration and (_columns_dot(gradient, gradient) <= TOLERANCE**2 * _columns_dot(weights, weights)).all():
            break
        momentum = _columns_dot(gradient, gradient - previous) / (_columns_dot(previous, previous) + 1e-30)
        direction, previous = np.maximum(momentum, 0) * direction - gradient, gradient
        change = vectors @ direction[:-1] + constant * direction[-1]
        step, length = np.zeros(signs.shape[1], dtype=np.float32), _columns_dot(direction, direction) + 1e-30
        for _ in range(NEWTON_STEPS):
            pull, curvature = slopes(decisions + step * change)
            slope = _columns_dot(weights, direction) + step * length + _columns_dot(pull, change)
            step -= slope / (length + _columns_dot(curvature * change, change))
        weights += step * direction
        decisions += step * change
    return weights[:-1], constant * weights[-1]
