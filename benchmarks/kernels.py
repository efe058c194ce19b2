"""Single methods against their peers, each on one core."""

import ctypes
import ctypes.util
import os
from collections.abc import Iterator

import numpy as np
import python_speech_features as speech
import torch

from benchmarks.harness import Bench, Row, agree, call, clip_of, correlation, timed
from paraling.frames import spectral
from paraling.frames.moments import mean_and_scale
from paraling.frames.silence import trim_silence
from paraling.learners.svm import SvmOptions
from paraling.learners.svm_search import SvmSearch
from paraling.networks.dnn_options import DnnOptions
from paraling.networks.dnn_training import FrameStore, Learner, train_networks
from paraling.settings import options_of
from paraling.streams.boaw import BagOfAudioWords, BoawOptions
from paraling.streams.encoder import Encoder, EncoderOptions
from paraling.streams.mixture import Mixture, fit_mixture
from paraling.streams.sampling import Codebook
from paraling.types import Floats

LEAST_CORRELATION = 0.9  # of our encoder's features with those of a padded input


def standardized(utterances: list[Floats]) -> list[Floats]:
    mean, scale = mean_and_scale(np.vstack(utterances))
    return [(frames - mean) * scale for frames in utterances]


def frames(bench: Bench) -> Iterator[Row]:
    # Faint noise keeps digital silence, which we floor and the peer does not, out of the comparison.
    audio = [
        samples + np.random.default_rng(0).normal(0, 1e-3, len(samples)).astype("f") for samples in bench.audio(200)
    ]

    def plain(samples: Floats, kind: str) -> Floats:
        if kind == "mfcc":
            static = speech.mfcc(samples * 32768.0, winfunc=np.hamming)
        else:
            static = np.log(np.column_stack(speech.fbank(samples * 32768.0, nfilt=40, winfunc=np.hamming)))
        first = speech.delta(static, 2)
        return np.hstack([static, first, speech.delta(first, 2)])

    for kind in "mfcc", "fbank":
        for size, batch in ("200 utterances", audio), ("one of 12 minutes", [np.concatenate(audio)]):
            ours, mine = timed(lambda: list(map(getattr(spectral, kind), batch)), 3)
            theirs, other = timed(lambda: [plain(samples, kind) for samples in batch], 3)
            error = np.quantile(np.abs(np.vstack(mine) - np.vstack(other)), 0.999)
            yield Row(
                f"{kind}, {size}",
                "python_speech_features",
                ours,
                theirs,
                agree(error < 0.01, f"99.9% within {error:.0e}"),
            )


def choosing_c(bench: Bench) -> Iterator[Row]:
    from sklearn.model_selection import GridSearchCV, PredefinedSplit
    from sklearn.svm import SVC

    keep = bench.train.speakers < 12
    vectors = standardized([np.vstack(bench.features("compare", len(keep)))[keep]])[0]
    train = bench.train.subset(keep)
    labels, groups = train.labels, train.speakers % 4
    settings = options_of(
        SvmOptions,
        choose="best",
        svm_c="1e-5 1e-4 1e-3 1e-2 0.1 1 10 100",
        svm_search="grid",
        svm_multiclass="one-vs-one",
    )
    ours, search = timed(lambda: SvmSearch(vectors, train, [groups == group for group in range(4)], settings, 0), 3)
    svm = SVC(kernel="linear", class_weight="balanced")
    grid = GridSearchCV(
        svm, {"C": settings.svm_c}, scoring="balanced_accuracy", cv=PredefinedSplit(groups), refit=False
    )
    theirs, _ = timed(lambda: grid.fit(vectors, labels))
    scores = search.best.merit[0], grid.best_score_
    agreement = agree(abs(scores[0] - scores[1]) < 0.03, f"best UAR {scores[0]:.1%} and {scores[1]:.1%}")
    yield Row(f"choosing C, {len(labels)} × 6373, 8 values × 4 folds", "GridSearchCV", ours, theirs, agreement)


def boaw(bench: Bench) -> Iterator[Row]:
    if not (jar := os.environ.get("OPENXBOW_JAR")):
        print("boaw: skipped, as OPENXBOW_JAR does not name openXBOW.jar")
        return
    utterances = [each[:, :65].round(4) for each in standardized(bench.features("lld", 100))]
    lines = (";".join([f"u{index}", *map(str, frame)]) for index, each in enumerate(utterances) for frame in each)
    (bench.work / "frames.csv").write_text("\n".join(lines))
    stream = BagOfAudioWords(options_of(BoawOptions, boaw_frames="mfcc"))
    for size in 1024, 16384:
        ours, _ = timed(
            lambda: list(map(stream.pooler(stream.fit(utterances, size, np.random.default_rng(0))), utterances)), 3
        )
        arguments = f"-i frames.csv -attributes n1[65] -o bags.csv -B book -size {size} -a 5 -c random -log"
        theirs, _ = timed(lambda: call("java", "-jar", jar, *arguments.split(), cwd=bench.work))
        words = [line.split(";") for line in (bench.work / "book").read_text().splitlines() if line.count(";") == 64]
        bag = stream.pooler({"mean": np.zeros(65, "f"), "scale": np.ones(65, "f"), "codebooks": np.array([words], "f")})
        same = np.isclose(
            list(map(bag, utterances)), np.loadtxt(bench.work / "bags.csv", delimiter=";"), atol=1e-5
        ).mean()
        yield Row(
            f"BoAW, {size} words, 100 utterances",
            "openXBOW",
            ours,
            theirs,
            agree(same > 0.98, f"{same:.1%} of counts equal"),
        )


def fisher(bench: Bench) -> Iterator[Row]:
    if not (name := ctypes.util.find_library("vl")):
        print("fisher: skipped, as VLFeat is not installed")
        return
    library, size, pointer, components, iterations = ctypes.CDLL(name), ctypes.c_uint64, ctypes.c_void_p, 64, 15
    utterances = standardized(bench.features("lld", 170))
    sample = np.random.default_rng(0).permutation(np.vstack(utterances))
    width = sample.shape[1]

    def ours() -> Floats:
        mixture = fit_mixture(torch.from_numpy(sample), components, iterations, np.random.default_rng(0))
        return np.array([mixture.gradients(torch.from_numpy(each)).numpy() for each in utterances])

    def theirs() -> tuple[Floats, Mixture]:
        library.vl_gmm_new.restype = pointer
        gmm = pointer(library.vl_gmm_new(1, size(width), size(components)))
        library.vl_gmm_set_max_num_iterations(gmm, size(iterations))
        library.vl_gmm_set_covariance_lower_bound(gmm, ctypes.c_double(0.01))
        library.vl_gmm_cluster(gmm, sample.ctypes, size(len(sample)))
        parts = []
        for part, shape in (
            ("priors", (components,)),
            ("means", (components, width)),
            ("covariances", (components, width)),
        ):
            (getter := getattr(library, f"vl_gmm_get_{part}")).restype = ctypes.POINTER(ctypes.c_float)
            parts.append(np.ctypeslib.as_array(getter(gmm), shape).copy())
        vectors = np.zeros((len(utterances), 2 * components * width), "f")
        weights, means, variances = (part.ctypes for part in parts)
        for vector, each in zip(vectors, utterances, strict=True):
            library.vl_fisher_encode(
                vector.ctypes,
                1,
                means,
                size(width),
                size(components),
                variances,
                weights,
                each.ctypes,
                size(len(each)),
                0,
            )
        return vectors, Mixture(*map(torch.from_numpy, parts))

    (our_time, _), (their_time, (vectors, mixture)) = timed(ours, 3), timed(theirs, 3)
    again = np.array([mixture.gradients(torch.from_numpy(each)).numpy() for each in utterances])
    error = np.linalg.norm(again - vectors) / np.linalg.norm(vectors)
    yield Row(
        "mixture and Fisher vectors, K = 64",
        "VLFeat",
        our_time,
        their_time,
        agree(error < 0.01, f"relative error {error:.0e}"),
    )


def encoder(bench: Bench) -> Iterator[Row]:
    """Ours approximates the padding, so the features are alike and not equal. Loading is not timed.

    The audio is trimmed, as the stream does, and is of many speakers, as a corpus is. With the sample of padding left
    out, the correlation must fail the bound, or the bound would show nothing.
    """
    import transformers

    model, audio = "openai/whisper-small", list(map(trim_silence, bench.audio(1000)[::100]))
    spectra, network = (
        transformers.AutoFeatureExtractor.from_pretrained(model),
        transformers.WhisperModel.from_pretrained(model),
    )

    @torch.no_grad()
    def plain(samples: Floats) -> Floats:
        inputs = spectra(samples, sampling_rate=16000, return_tensors="pt").input_features
        layers = torch.cat(network.encoder(inputs, output_hidden_states=True).hidden_states)[:-1, : len(samples) // 320]
        return torch.stack([layers.mean(1), layers.std(1)], 1).ravel().numpy()

    theirs, expected = timed(lambda: np.array(list(map(plain, audio))))
    clips = list(map(clip_of, audio))

    def compared(stream: Encoder) -> tuple[float, float]:
        stream.prepare()
        seconds, outputs = timed(lambda: stream.extract_many(clips))
        return seconds, correlation(np.array([output["feats"] for output in outputs])[:, : expected.shape[1]], expected)

    settings = {"encoder_model": model, "encoder_layer_step": 1, "encoder_trim": "false"}
    for precision in "float32", "int8":
        ours, r = compared(stream := Encoder(options_of(EncoderOptions, **settings, precision=precision)))
        work = f"whisper-small features, 10 utterances, {precision}"
        yield Row(work, "transformers", ours, theirs, agree(r > LEAST_CORRELATION, f"r = {r:.2f}"))
    padding, unpadded = stream.precomputed(), Encoder(stream.options)
    unpadded.restore(padding | {"log_weights": padding["log_weights"] - 1000})
    ours, r = compared(unpadded)
    yield Row("the same with no padding", "transformers", ours, theirs, agree(r < LEAST_CORRELATION, f"r = {r:.2f}"))


def arithmetic(bench: Bench) -> Iterator[Row]:
    """The "peer" is the time that a large float32 matrix product takes for as many operations."""
    square = torch.rand(2048, 2048)
    rate = 2 * 2048**3 / timed(lambda: square @ square, 5)[0]
    utterances = standardized(bench.features("lld", 200))
    tensors, count = list(map(torch.from_numpy, utterances)), sum(map(len, utterances))
    settings = options_of(DnnOptions, precision="float32", dnn_steps=150)
    store, everything, rng = FrameStore(utterances, settings), np.arange(count), np.random.default_rng(0)
    codebook, mixture = Codebook(torch.cat(tensors)[:16384, :65]), fit_mixture(torch.cat(tensors), 64, 1, rng)
    kernels = {
        "DNN training": (
            lambda: train_networks(store, everything % 8, 8, [Learner(everything, rng)] * 2, settings),
            2 * 150 * 512 * (4 * 910 * 256 + 6 * (2 * 256 * 256 + 256 * 8)),
        ),
        "BoAW, 16384 words": (lambda: [codebook.nearest(each[:, :65], 5) for each in tensors], 2 * count * 66 * 16384),
        "Fisher statistics, K = 64": (lambda: list(map(mixture.statistics, tensors)), 4 * count * 261 * 64),
    }
    for work, (kernel, operations) in kernels.items():
        yield Row(work, f"matrix product, {rate / 1e9:.0f} GFLOP/s", timed(kernel, 3)[0], operations / rate, "")
