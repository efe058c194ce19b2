import numpy as np
import pytest

from helpers import options
from paraling.features.dnn import FrameStore, Networks, Newbob, train_networks
from paraling.features.dnn_options import DnnOptions


def test_windows_stay_inside_their_utterance():
    settings = options(DnnOptions, dnn_context=1, dnn_stride=2, precision="float32")
    store = FrameStore([np.array([[0], [1], [2]], "f"), np.array([[3], [4]], "f")], settings)
    windows = store.windows(np.arange(5)).numpy() / store.scale + store.mean
    assert windows.round().tolist() == [[0, 0, 2], [0, 1, 2], [0, 2, 2], [3, 3, 4], [3, 4, 4]]


@pytest.mark.parametrize("schedule", ["one-cycle", "newbob"])
def test_each_network_learns_from_its_own_frames_alone(rng, schedule):
    """The two halves have opposite labels for the same frames."""
    settings = options(
        DnnOptions, dnn_schedule=schedule, dnn_steps=60, dnn_units=16, dnn_batch_size=32, dnn_context=0,
        dnn_learning_rate=0.02, precision="float32",
    )  # fmt: skip
    utterances = [rng.normal(centre, 0.3, (300, 2)).astype("f") for centre in (-1, 1, -1, 1)]
    state = train_networks(
        FrameStore(utterances, settings),
        np.repeat([0, 1, 1, 0], 300),
        2,
        np.split(np.arange(1200), 2),
        settings,
        rng,
    )
    networks = Networks([state], settings)
    first, second = (networks.posteriors(utterances[0], [net]) for net in (0, 1))
    assert first[:, 0].mean() > 0.8 and second[:, 1].mean() > 0.8
    np.testing.assert_allclose(networks.posteriors(utterances[0]), (first + second) / 2, atol=1e-6)

    hidden = (utterances[0] - state["mean"]) * state["scale"]
    for layer in range(4):
        hidden = (np.maximum(hidden, 0) if layer else hidden) @ state[f"weight{layer}"][0] + state[f"bias{layer}"][0]
    np.testing.assert_allclose(first, np.exp(hidden) / np.exp(hidden).sum(1, keepdims=True), atol=1e-5)


def test_newbob_halves_once_gains_are_small_and_stops_after_two_idle_epochs():
    schedule, seen = Newbob(), []
    for accuracy in 0.4, 0.5, 0.502, 0.49, 0.52, 0.52, 0.51:
        seen.append((schedule.improved(accuracy), 1 / schedule.factor, schedule.finished))
    assert seen == [
        (True, 1, False), (True, 1, False), (True, 2, False), (False, 4, False),
        (True, 8, False), (False, 16, False), (False, 32, True),
    ]  # fmt: skip
