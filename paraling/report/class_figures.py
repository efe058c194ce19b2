"""Figures of predictions that are classes."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from paraling.evaluation.class_scores import ClassPredictions
from paraling.evaluation.predictions import Predictions
from paraling.learners.criteria import balanced_weights
from paraling.report.plotting import BLUE, GREY, HEIGHT, ORANGE, WIDTH, new_figure, short
from paraling.types import Bools, Floats


def confusion(predictions: ClassPredictions) -> Figure:
    counts, names = predictions.confusion, list(map(short, predictions.target.names))
    size = float(np.clip(2 + 0.3 * len(names), WIDTH, 10))
    figure = new_figure(size, size - 0.6)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    (axes := figure.subplots()).imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for row, column in zip(*np.nonzero(counts), strict=True) if len(names) <= 30 else []:
        colour = "white" if shares[row, column] > 0.55 else "black"
        axes.text(column, row, counts[row, column], ha="center", va="center", color=colour, fontsize=8)
    decisions = list(map(short, predictions.decisions))
    axes.set_xticks(range(len(decisions)), decisions, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="predicted", ylabel="true")
    return figure


def calibration(predictions: Predictions) -> Figure:
    confidence, weights = predictions.answers.max(axis=1), balanced_weights(predictions.truth)
    right = predictions.answers.argmax(axis=1) == predictions.truth
    bins = np.array_split(np.argsort(confidence), int(np.clip(len(right) // 30, 1, 10)))
    points = [[np.average(values[rows], weights=weights[rows]) for rows in bins] for values in (confidence, right)]
    figure = new_figure(WIDTH, HEIGHT)
    (axes := figure.subplots()).plot([0, 1], [0, 1], color=GREY, lw=0.8)
    axes.plot(*points, "o-", color=BLUE)
    axes.set(xlabel="probability of the likeliest class", ylabel="share that is right")
    return figure


def roc_points(is_positive: Bools, scores: Floats) -> Floats:
    """The shares of the negatives and of the positives that reach each score, from the highest down."""
    places = np.unique(-scores, return_inverse=True)[1]
    return np.array([np.r_[0, np.bincount(places, side).cumsum()] / side.sum() for side in (~is_positive, is_positive)])


def roc(repeats: Sequence[ClassPredictions], positive: int) -> Figure:
    figure = new_figure(WIDTH, WIDTH - 0.6)
    (axes := figure.subplots()).plot([0, 100], [0, 100], color=GREY, lw=0.8)
    for each in repeats:
        is_positive = each.truth == positive
        flagged = np.where(each.is_answered, each.predicted == positive, ~is_positive)
        axes.plot(
            *100 * roc_points(is_positive, each.evidence_for(positive)), color=BLUE, alpha=1 / len(repeats) ** 0.5
        )
        axes.plot(100 * flagged[~is_positive].mean(), 100 * flagged[is_positive].mean(), "o", color=ORANGE, zorder=3)
    axes.set(xlabel="100 − specificity (%)", ylabel=f"sensitivity to {short(repeats[0].target.names[positive])} (%)")
    return figure
