"""Clustering speakers in foreign conditions, where what the training voices teach holds only in part."""

import numpy as np

from paraling.frames.moments import group_means, mean_and_scale
from paraling.speakers.finder import Dendrogram, embed, unit_length
from paraling.speakers.whitening import Views, whiten
from paraling.types import Floats, Ints, State

MANNER_AXES = 5  # the main ways in which one voice varies
LEVELLED_AXES = 10
SMALLEST_MEAN_CLUSTER = 16  # utterances; smaller ones split by emotion sooner than by voice
REASSIGNMENTS = 5


def _embed(vectors: Floats, whitening: State) -> Floats:
    """In other conditions emotion moves other features too, which whitening has not learnt to suppress.

    They move in step with the ones that it has, and so can be regressed out within the foreign audio itself. Its main
    axes are then levelled, so that no one thing that is left, such as the sentence, decides the clusters.
    """
    from sklearn.utils.extmath import randomized_svd

    mean, scale = mean_and_scale(vectors)
    manner = (vectors - mean) * scale @ whitening["basis"][-MANNER_AXES:].T
    points = whiten(vectors, whitening | {"mean": mean, "scale": scale})
    points -= manner @ (np.linalg.pinv(manner) @ points)
    scores, spreads, axes = randomized_svd(points, LEVELLED_AXES + 1, random_state=0)
    return unit_length(points - scores * (spreads - spreads[-1]) @ axes)


def _reassign(points: Floats, clusters: Ints) -> Ints:
    """Each utterance joins the cluster whose other members it is most like, which undoes Ward's early mistakes."""
    rows = np.arange(len(points))
    for _ in range(REASSIGNMENTS):
        for part in np.array_split(rows, 8):  # all at once, utterances would swap places for ever
            _, clusters, counts = np.unique(clusters, return_inverse=True, return_counts=True)
            own = clusters[part, None] == np.arange(len(counts))
            likeness = points[part] @ group_means(points, clusters).T * counts
            likeness -= own * np.square(points[part]).sum(axis=1, keepdims=True)
            clusters[part] = (likeness / np.sqrt(np.maximum(counts - own, 1))).argmax(axis=1)
    return clusters


def cluster_foreign(views: Views, whitenings: dict[str, State], usual_size: float, count: int | None = None) -> Ints:
    """The training speakers' threshold does not carry over, so these speakers are taken to say as much as they do."""
    size = len(next(iter(views.values())))
    count = count or round(size / max(usual_size, SMALLEST_MEAN_CLUSTER))
    if count <= 1:
        return np.zeros(size, dtype=np.int64)
    wide = [
        name for name in whitenings if min(views[name].shape) > MANNER_AXES + LEVELLED_AXES + 1
    ]  # else none is left
    embeddings = [_embed(views[name], whitenings[name]) for name in wide] or [
        embed(views[name], whitenings[name]) for name in whitenings
    ]
    return _reassign(np.hstack(embeddings), Dendrogram(embeddings).cut(0, count))
