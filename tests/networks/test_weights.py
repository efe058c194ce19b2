"""With a stand-in for the hub, on the loopback address."""

import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import ml_dtypes
import numpy as np
import pytest
from huggingface_hub import constants
from safetensors.numpy import save

from paraling.errors import UserError
from paraling.networks.weights import open_tensors

COMMIT = "c" * 40
TENSORS = {
    "encoder.a": np.arange(6, dtype="f").reshape(2, 3),
    "decoder.large": np.zeros(500_000, "f"),
    "encoder.b": np.ones(4, np.float16),
    "encoder.c": np.full(2, 3, ml_dtypes.bfloat16),
}


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        whole = self.server.files.get(self.path.removeprefix(f"/lab/model/resolve/{COMMIT}/"))
        content, span = whole or b"", re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        if whole and span and self.server.has_ranges:
            content = whole[int(span[1]) : int(span[2]) + 1]
            self.send_response(206)
            self.send_header("Content-Range", f"bytes {span[1]}-{span[2]}/{len(whole)}")
        else:
            self.send_response(200 if whole else 404)
        self.send_header(
            "ETag" if whole else "X-Error-Code", hashlib.sha1(whole).hexdigest() if whole else "EntryNotFound"
        )
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content

    def do_GET(self):
        content = self.do_HEAD()
        self.server.sent += len(content)
        is_cut, self.server.cuts = self.server.cuts > 0, self.server.cuts - 1
        self.wfile.write(content[: len(content) // 2] if is_cut else content)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files, server.has_ranges, server.sent, server.cuts = {"model.safetensors": save(TENSORS)}, True, 0, 0
        server.handle_error = lambda *_: None  # a client may hang up on a whole file
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setenv("HF_ASSETS_CACHE", str(tmp_path / "assets"))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def read(parts=({"a": (2, 3), "b": (4,)}, {"c": (2,)})):
    with open_tensors(f"lab/model@{COMMIT}", parts, ["model.encoder.", "encoder."]) as tensors:
        for name, tensor in tensors.items():
            assert tensor.dtype == np.float32 and np.array_equal(tensor, TENSORS[f"encoder.{name}"].astype("f"))
        return list(tensors)


@pytest.mark.parametrize("has_ranges", [True, False])
@pytest.mark.parametrize("is_sharded", [False, True])
def test_only_what_is_used_is_fetched_where_the_hub_allows_and_then_works_offline(
    hub, monkeypatch, has_ranges, is_sharded
):
    hub.has_ranges = has_ranges
    if is_sharded:
        places = dict(zip(TENSORS, ["1.safetensors"] * 2 + ["2.safetensors"] * 2, strict=True))
        hub.files = {
            file: save({name: TENSORS[name] for name in places if places[name] == file}) for file in places.values()
        }
        hub.files["model.safetensors.index.json"] = json.dumps({"weight_map": places}).encode()
    assert read() == ["a", "b", "c"] and (hub.sent < 2000) == has_ranges
    hub.sent = 0
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert read() == ["a", "b", "c"] and not hub.sent


def test_a_range_that_is_cut_short_is_fetched_again_or_named(hub):
    hub.cuts = 4
    with pytest.raises(UserError, match="Could not fetch"):
        read()
    assert read() == ["a", "b", "c"]


def test_weights_that_are_missing_misshapen_or_out_of_reach_are_named(hub, monkeypatch):
    for part, message in ({"d": (1,)}, "lacks weights"), ({"a": (3, 2)}, "by its config"):
        with pytest.raises(UserError, match=message):
            read([part])
    hub.files = {}
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(UserError, match="offline mode"):
        read()
