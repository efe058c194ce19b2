"""From new audio to each stream's vectors, through the same code that made the training features."""

from collections.abc import Callable, Collection
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from paraling.compute import NetworkOptions
from paraling.errors import UserError
from paraling.features.base import POSTERIORS, ByProduct, Clip, Extractor, Features, FittedStream, require_packages
from paraling.features.registry import FRAMES, STREAMS
from paraling.formats.state import load_state
from paraling.model.store import INSIDE, Manifest
from paraling.types import Floats, State

if TYPE_CHECKING:
    from paraling.features.dnn import Networks

Vectors = dict[tuple[str, str], Floats]  # by stream, and by part or other output


class Pipeline:
    def __init__(self, folder: Path, manifest: Manifest, device: str) -> None:
        self.folder, self.manifest, self.device = folder, manifest, device
        self.built: dict[str, Features] = {}
        self.poolers: dict[str, Callable[[Floats], Floats]] = {}

    def _options(self, values: dict[str, Any], kind: Any) -> Any:
        inside = {
            name: str(self.folder / value.removeprefix(INSIDE))
            for name, value in values.items()
            if str(value).startswith(INSIDE)
        }
        try:
            return msgspec.convert(values | inside | {"device": self.device}, kind)
        except msgspec.ValidationError as error:
            raise UserError(f"{self.folder}: its options cannot be used: {error}.") from error

    def features(self, name: str) -> Any:
        if name not in self.built:
            kind = (FRAMES | STREAMS)[name]
            values = self.manifest.streams[name].options if name in self.manifest.streams else {}
            require_packages([built := kind(self._options(values, kind.options_type))])
            if isinstance(built, Extractor):
                built.restore(self._state(name))
                built.prepare()
            self.built[name] = built
        return self.built[name]

    @cached_property
    def networks(self) -> "Networks":
        from paraling.features.dnn import Networks

        states = (load_state(self.folder / f"dnn/pair{pair}.npz") for pair in range(1, self.manifest.dnn["pairs"] + 1))
        return Networks(states, self._options(self.manifest.dnn, NetworkOptions))

    def _state(self, name: str) -> State:
        file = f"{name}/features.npz"
        return load_state(self.folder / file) if file in self.manifest.files else {}

    def _pooler(self, name: str) -> Callable[[Floats], Floats]:
        if name not in self.poolers:
            self.poolers[name] = self.features(name).pooler(self._state(name))
        return self.poolers[name]

    def vectors(self, clips: list[Clip], names: Collection[str]) -> Vectors:
        """A row for each clip, for the streams `names` and nothing else."""
        extracted: dict[str, list[dict[str, Any]]] = {}

        def outputs(name: str, output: str = "feats") -> list[Floats]:
            if name not in extracted:
                extracted[name] = self.features(name).extract_many(clips)
            return [np.asarray(each[output], dtype=np.float32) for each in extracted[name]]

        rows: dict[tuple[str, str], list[Floats]] = {}
        for name in names:
            stream = self.features(name)
            if isinstance(stream, FittedStream):
                parts = self.manifest.streams[name].parts
                for index, part in enumerate(parts):
                    frames = outputs(self.manifest.dnn["frames"] if stream.frames == POSTERIORS else stream.frames)
                    if stream.frames == POSTERIORS:
                        frames = [
                            self.networks.posteriors(each, [index] if len(parts) > 1 else None) for each in frames
                        ]
                    rows[name, part] = list(map(self._pooler(name), frames))
                continue
            rows[name, "all"] = (
                outputs(stream.frames, stream.output) if isinstance(stream, ByProduct) else outputs(name)
            )
            rows[name, "voice"] = rows[name, "all"] if stream.voice in (None, "feats") else outputs(name, stream.voice)
        return {key: np.array(values, dtype=np.float32) for key, values in rows.items()}
