import numpy as np

from helpers import training_set
from paraling.networks.cross_dnns import CrossOptions, frame_posteriors, train_cross_dnns
from paraling.networks.dnn import Networks
from paraling.settings import options_of

OPTIONS = options_of(CrossOptions, encoder_pt_steps=20, precision="float32", device="cpu")


def trained(labels, utterances):
    train = training_set(np.arange(24) // 4, labels)
    return train_cross_dnns(utterances, 240, train, train.speakers % 2, OPTIONS, 0)


def test_posteriors_are_those_of_torch_and_each_network_is_blind_to_its_group(rng):
    labels = np.arange(24) % 2
    utterances = [(rng.normal(size=(10, 6)) + 2 * label).astype("f") for label in labels]
    state = trained(labels, utterances)
    by_torch = [Networks([state], OPTIONS).posteriors(utterances[1], [network]) for network in (0, 1)]
    np.testing.assert_allclose(frame_posteriors(state, utterances[1]), np.concatenate(by_torch), atol=1e-5)
    np.testing.assert_allclose(frame_posteriors(state, utterances[1], 1), by_torch[1], atol=1e-5)
    assert by_torch[0][:, 1].mean() > 0.8

    relabelled = trained(np.where(np.arange(24) < 4, 1 - labels, labels), utterances)["weight0"]
    assert np.array_equal(relabelled[0], state["weight0"][0]) and not np.allclose(relabelled[1], state["weight0"][1])
