import os
import subprocess

import numpy as np
import pytest
import torch

from paraling.errors import UserError
from paraling.settings import options_of
from paraling.streams.boaw import BagOfAudioWords, BoawOptions
from paraling.streams.sampling import kmeans, sample_frames


def fitted(utterances, size, rng, **values):
    stream = BagOfAudioWords(options_of(BoawOptions, **values))
    state = stream.fit(utterances, size, rng)
    return state, stream.pooler(state)


@pytest.mark.parametrize(("size", "votes"), [(7, 1), (40, 5), (1001, 5)])
def test_counts_match_a_loop_with_a_codebook_for_each_half(rng, size, votes):
    frames = rng.normal(2, 3, (1500, 6)).astype("f")
    state, bag = fitted([frames], size, rng, boaw_votes=votes, boaw_frames="lld")
    counts = np.zeros((2, size))
    for frame in (frames[:80] - state["mean"]) * state["scale"]:
        for half, words in enumerate(state["codebooks"]):
            counts[half, np.argsort(np.square(words - frame[3 * half : 3 * half + 3]).sum(1))[:votes]] += 1
    np.testing.assert_allclose(bag(frames[:80]), np.log10(1 + counts).ravel(), atol=1e-6)


@pytest.mark.skipif("OPENXBOW_JAR" not in os.environ, reason="OPENXBOW_JAR does not name openXBOW.jar")
def test_counts_match_openxbow_on_its_codebook(tmp_path, rng):
    utterances = rng.normal(size=(3, 400, 8)).round(4).astype("f")
    rows = (";".join([f"u{index}", *map(str, frame)]) for index, frames in enumerate(utterances) for frame in frames)
    (tmp_path / "in.csv").write_text("\n".join(rows))
    arguments = "-i in.csv -attributes n1[8] -o out.csv -B book -size 400 -a 5 -c random -log"
    subprocess.run(["java", "-jar", os.environ["OPENXBOW_JAR"], *arguments.split()], cwd=tmp_path, check=True)
    words = [line.split(";") for line in (tmp_path / "book").read_text().splitlines() if line.count(";") == 7]
    state = {"mean": np.zeros(8, "f"), "scale": np.ones(8, "f"), "codebooks": np.array([words], dtype="f")}
    bag = BagOfAudioWords(options_of(BoawOptions, boaw_votes=5)).pooler(state)
    np.testing.assert_allclose(list(map(bag, utterances)), np.loadtxt(tmp_path / "out.csv", delimiter=";"), atol=1e-6)


def test_shares_sum_to_one(rng):
    frames = rng.normal(size=(200, 3)).astype("f")
    _, bag = fitted(
        [frames], 8, rng, boaw_frames="mfcc", boaw_votes=1, boaw_weighting="share", boaw_codebook="kmeans++"
    )
    assert bag(frames[:33]).sum() == pytest.approx(1)
    with pytest.raises(UserError, match="more than the 200"):
        fitted([frames], 201, rng)


def test_kmeans_finds_even_a_rare_cluster(rng):
    points = np.repeat([0.0, 50, 100], [1000, 1000, 10])[:, None] + rng.normal(0, 0.2, (2010, 1))
    centres = kmeans(torch.tensor(points).float(), 3, 5, rng)
    np.testing.assert_allclose(np.sort(centres.ravel()), [0, 50, 100], atol=0.2)


def test_the_sample_is_uniform_and_without_repeats(rng):
    sample = sample_frames(np.arange(100_000.0).reshape(500, 200, 1), 5000, rng).ravel()
    assert len(set(sample)) == 5000
    assert np.abs(np.histogram(sample, 5)[0] - 1000).max() < 120
