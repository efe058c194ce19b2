"""What cross-validation optimises. Every class counts equally."""

import numpy as np

from paraling.types import Floats, Ints


def confusion_matrix(truth: Ints, predicted: Ints, classes: int) -> Ints:
    """Rows are the true classes."""
    return np.bincount(truth * classes + predicted, minlength=classes**2).reshape(classes, classes)


def mean_recall(confusion: Ints) -> float:
    support = confusion.sum(axis=1)
    present = support > 0  # a test set may lack a class
    return float(np.mean(confusion.diagonal()[present] / support[present]))


def uar(truth: Ints, posteriors: Floats) -> float:
    return mean_recall(confusion_matrix(truth, posteriors.argmax(axis=1), posteriors.shape[1]))


def balanced_weights(labels: Ints) -> Floats:
    """A weight for each utterance: they sum to 1, and to the same for each class."""
    weights = 1 / np.bincount(labels)[labels]
    return weights / weights.sum()


def log_loss(truth: Ints, posteriors: Floats) -> float:
    return float(-balanced_weights(truth) @ np.log(np.maximum(posteriors[np.arange(len(truth)), truth], 1e-12)))


def merit(truth: Ints, posteriors: Floats) -> tuple[float, float]:
    """Higher is better: UAR, with ties broken by the log loss."""
    return round(uar(truth, posteriors), 9), -log_loss(truth, posteriors)
