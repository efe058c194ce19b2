import hashlib
import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from paraling.corpus.published import fetch_zip
from paraling.errors import UserError


@pytest.fixture
def server(rng, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            start = int(self.headers["Range"][6:-1]) if served.ranges else 0
            served.starts.append(start)
            self.send_response(416 if start >= len(served.body) else 206 if served.ranges else 200)
            self.send_header("Content-Length", str(len(served.body) - start))
            self.end_headers()
            self.wfile.write(served.body[start : served.cut_at])

        def log_message(self, *_):
            pass

    served = HTTPServer(("127.0.0.1", 0), Handler)
    served.content, file = rng.bytes(200_000), io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("Actor_01/a.wav", served.content)
    served.body, served.starts, served.ranges, served.cut_at = file.getvalue(), [], True, None
    served.source = f"http://127.0.0.1:{served.server_port}/a.zip", hashlib.md5(served.body).hexdigest()
    threading.Thread(target=served.serve_forever, args=[0.01]).start()
    yield served
    served.shutdown()


@pytest.mark.parametrize(("ranges", "second_start"), [(True, 70_000), (False, 0)])
def test_a_broken_download_resumes(server, tmp_path, ranges, second_start):
    server.ranges, server.cut_at = ranges, 70_000
    with pytest.raises(UserError, match="resume"):
        fetch_zip(*server.source, tmp_path / "corpus")
    assert not (tmp_path / "corpus").exists()
    server.cut_at = None
    fetch_zip(*server.source, tmp_path / "corpus")
    assert server.starts == [0, second_start]
    assert (tmp_path / "corpus/Actor_01/a.wav").read_bytes() == server.content


def test_a_download_killed_at_its_very_end_completes(server, tmp_path):
    (tmp_path / "corpus.zip.part").write_bytes(server.body)
    fetch_zip(*server.source, tmp_path / "corpus")
    assert (tmp_path / "corpus/Actor_01/a.wav").exists()


def test_a_wrong_checksum_leaves_nothing(server, tmp_path):
    with pytest.raises(UserError, match="MD5"):
        fetch_zip(server.source[0], "0" * 32, tmp_path / "corpus")
    assert not list(tmp_path.iterdir())
