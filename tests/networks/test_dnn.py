import numpy as np
import pytest
import torch

from paraling.networks.dnn import Networks
from paraling.networks.dnn_options import DnnOptions
from paraling.networks.dnn_training import FrameStore, Learner, Newbob, some_networks, train_networks
from paraling.settings import options_of


def test_windows_stay_inside_their_utterance():
    settings = options_of(DnnOptions, dnn_context=1, dnn_stride=2, precision="float32")
    store = FrameStore([np.array([[0], [1], [2]], "f"), np.array([[3], [4]], "f")], settings)
    windows = store.windows(torch.arange(5)).numpy() / store.scale + store.mean
    assert windows.round().tolist() == [[0, 0, 2], [0, 1, 2], [0, 2, 2], [3, 3, 4], [3, 4, 4]]


@pytest.mark.parametrize("schedule", ["one-cycle", "newbob"])
def test_each_network_learns_from_its_own_frames_alone(rng, schedule):
    """The two halves have opposite labels for the same frames."""
    settings = options_of(
        DnnOptions, dnn_schedule=schedule, dnn_steps=60, dnn_units=16, dnn_batch_size=32, dnn_context=0,
        dnn_learning_rate=0.02, precision="float32",
    )  # fmt: skip
    utterances = [rng.normal(centre, 0.3, (300, 2)).astype("f") for centre in (-1, 1, -1, 1)]
    state = train_networks(
        FrameStore(utterances, settings),
        np.repeat([0, 1, 1, 0], 300),
        2,
        [Learner(frames, rng) for frames in np.split(np.arange(1200), 2)],
        settings,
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


@pytest.fixture
def noisy(rng):
    """Frames, their labels, and options under which networks stop at different epochs."""
    labels = rng.integers(3, size=1500)
    settings = options_of(
        DnnOptions, dnn_schedule="newbob", dnn_units=8, dnn_layers=1, dnn_context=0, dnn_batch_size=100,
        dnn_learning_rate=0.02, dnn_input_noise=0, dnn_balance="false", precision="float32",
    )  # fmt: skip
    return FrameStore([(np.eye(3)[labels] + rng.normal(0, 0.6, (1500, 3))).astype("f")], settings), labels, settings


def plain_newbob(frames, labels, subset, steps, rng):
    """One network, with torch's own layers and learning rate. Its parameters, and its number of epochs."""
    network = torch.nn.Sequential(torch.nn.Linear(3, 8), torch.nn.ReLU(), torch.nn.Linear(8, 3))
    for layer in network[::2]:
        weight = rng.uniform(-1, 1, layer.weight.T.shape) / np.sqrt(layer.in_features)
        layer.load_state_dict({"weight": torch.tensor(weight.T), "bias": torch.zeros(layer.out_features)})
    held_out, rest = np.split(rng.permutation(subset), [len(subset) // 10])
    adam, schedule, epochs = torch.optim.Adam(network.parameters()), Newbob(), 0
    while not schedule.finished:
        adam.param_groups[0]["lr"], order, epochs = 0.02 * schedule.factor, rng.permutation(rest), epochs + 1
        for batch in (order[step::steps] for step in range(steps)):
            adam.zero_grad()
            torch.nn.functional.cross_entropy(network(frames[batch]), labels[batch]).backward()
            adam.step()
        if schedule.improved((network(frames[held_out]).argmax(1) == labels[held_out]).double().mean().item()):
            best = [each.detach().numpy().T.copy() for each in network.parameters()]
    return best, epochs


def test_batched_newbob_matches_training_each_network_alone(noisy):
    store, labels, settings = noisy
    subsets = [np.arange(*ends) for ends in ((0, 600), (600, 1500), (0, 807), (807, 1500))]
    state = train_networks(
        store, labels, 3, [Learner(each, np.random.default_rng(seed)) for seed, each in enumerate(subsets)], settings
    )
    lengths = set()
    for seed, subset in enumerate(subsets):
        expected, epochs = plain_newbob(store.frames, torch.tensor(labels), subset, 6, np.random.default_rng(seed))
        lengths.add(epochs)
        own = some_networks(state, slice(seed, seed + 1))
        for name, values in zip(("weight0", "bias0", "weight1", "bias1"), expected, strict=True):
            np.testing.assert_allclose(own[name].squeeze(), values, atol=1e-4)
    assert len(lengths) > 1


def test_running_all_networks_at_once_as_on_a_gpu_changes_nothing(noisy, rng):
    store, labels, settings = noisy
    networks = Networks([train_networks(store, labels, 3, [Learner(np.arange(1500), rng)] * 4, settings)], settings)
    frames, answers = rng.normal(size=(50, 3)).astype("f"), []
    for networks.all_at_once in False, True:
        answers.append(np.vstack(networks.means(frames, [3, 0])))
    np.testing.assert_allclose(*answers, atol=1e-6)
