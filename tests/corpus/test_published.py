import hashlib
import os
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from paraling.corpus.published import fetch_zip
from paraling.errors import UserError


def test_a_corpus_appears_whole_and_checked_or_not_at_all(tmp_path, rng, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "source/Actor_01").mkdir(parents=True)
    (tmp_path / "source/Actor_01/a.wav").write_bytes(content := rng.bytes(200_000))
    shutil.make_archive(tmp_path / "a", "zip", tmp_path / "source")
    md5, corpus = hashlib.md5((tmp_path / "a.zip").read_bytes()).hexdigest(), tmp_path / "downloads/corpus"
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        for name, checksum, message in ("a.zip", "0" * 32, "MD5"), ("b.zip", md5, "404"):
            with pytest.raises(UserError, match=message):
                fetch_zip(f"{url}/{name}", checksum, corpus)
            assert not os.listdir(corpus.parent)
        fetch_zip(f"{url}/a.zip", md5, corpus)
        server.shutdown()
    assert (corpus / "Actor_01/a.wav").read_bytes() == content and os.listdir(corpus.parent) == ["corpus"]
