"""The pooling methods as scikit-learn transformers. `X` is a sequence of frames × features matrices."""

from collections.abc import Sequence
from typing import Any, Literal, Self

import msgspec
import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted

from paraling.settings import options_of
from paraling.streams.base import PooledStream
from paraling.streams.boaw import BagOfAudioWords, BoawOptions
from paraling.streams.fisher import FisherOptions, FisherVectors
from paraling.streams.thresholding import Thresholding, ThresholdOptions
from paraling.types import Floats

PT, BOAW, FISHER = options_of(ThresholdOptions), options_of(BoawOptions), options_of(FisherOptions)


class _Pooling(TransformerMixin, BaseEstimator):
    _kind: type[PooledStream]
    random_state: int | None = None

    def _settings(self) -> dict[str, Any]:
        raise NotImplementedError

    def _stream(self) -> PooledStream:
        # A parameter grid may hold numpy's numbers.
        plain = {name: np.asarray(value).tolist() for name, value in self._settings().items()}
        defaults = msgspec.to_builtins(options_of(self._kind.options_type, device="cpu"))
        return self._kind(msgspec.convert(defaults | plain, self._kind.options_type))

    def _checked(self, frames: Floats) -> Floats:
        frames = check_array(frames, dtype=[np.float32, np.float64] if self._kind is Thresholding else np.float32)
        if frames.shape[1] != self.frame_width_:
            raise ValueError(f"Frames have {frames.shape[1]} features, and those at fitting had {self.frame_width_}.")
        return frames

    def fit(self, X: Sequence[Floats], y: object = None) -> Self:
        stream, self.frame_width_ = self._stream(), check_array(next(iter(X))).shape[1]
        self.state_ = stream.fit(
            map(self._checked, X), max(stream.sizes(), default=0), np.random.default_rng(self.random_state)
        )
        return self

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        check_is_fitted(self)
        width = len(self._stream().pooler(self.state_)(np.zeros((1, self.frame_width_), dtype=np.float32)))
        return np.array([f"{type(self).__name__.lower()}{index}" for index in range(width)], dtype=object)

    def transform(self, X: Sequence[Floats]) -> Floats:
        check_is_fitted(self)
        return np.array(list(map(self._stream().pooler(self.state_), map(self._checked, X))))


class ThresholdingTransformer(_Pooling):
    """Frame posteriors to, for each class and multiple of `step`, the share of frames at or above it."""

    _kind = Thresholding

    def __init__(self, step: float = PT.pt_step) -> None:
        self.step = step

    def _settings(self) -> dict[str, Any]:
        return {"pt_step": self.step}


class BoawTransformer(_Pooling):
    """Frames to a histogram of votes for the nearest of `size` audio words."""

    _kind = BagOfAudioWords

    def __init__(
        self,
        size: int = min(BOAW.boaw_sizes),
        votes: int = BOAW.boaw_votes,
        codebook: Literal["random", "kmeans++"] = BOAW.boaw_codebook,
        weighting: Literal["log", "share"] = BOAW.boaw_weighting,
        random_state: int | None = 0,
    ) -> None:
        self.size, self.votes, self.codebook, self.weighting, self.random_state = (
            size,
            votes,
            codebook,
            weighting,
            random_state,
        )

    def _settings(self) -> dict[str, Any]:
        own = {"sizes": [self.size], "votes": self.votes, "codebook": self.codebook, "weighting": self.weighting}
        return {"boaw_frames": "mfcc"} | {f"boaw_{name}": value for name, value in own.items()}


class FisherTransformer(_Pooling):
    """Frames to their Fisher vector under a diagonal mixture of `size` Gaussians."""

    _kind = FisherVectors

    def __init__(
        self,
        size: int = max(FISHER.fisher_sizes),
        improved: bool = FISHER.fisher_improved,
        iterations: int = FISHER.fisher_iterations,
        random_state: int | None = 0,
    ) -> None:
        self.size, self.improved, self.iterations, self.random_state = size, improved, iterations, random_state

    def _settings(self) -> dict[str, Any]:
        own = {"sizes": [self.size], "improved": self.improved, "iterations": self.iterations}
        return {f"fisher_{name}": value for name, value in own.items()}
