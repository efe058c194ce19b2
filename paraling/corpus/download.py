"""Getting a published corpus: a download that resumes, checked against its MD5 sum."""

import hashlib
import shutil
import zipfile
from collections.abc import Callable
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError, URLError
from urllib.request import Request, urlopen

from paraling.errors import UserError

TIMEOUT_SECONDS = 60


def download(url: str, md5: str, path: Path, on_progress: Callable[[int, int], None]) -> None:
    """Fetch `url` to `path`, continuing from `path`.part. `on_progress` gets bytes done and in all."""
    partial = path.with_name(path.name + ".part")
    try:
        _append_rest(url, partial, on_progress)
    except (URLError, HTTPException, ConnectionError, TimeoutError) as error:
        raise UserError(
            f"Could not download {url}: {error}\nRun the same command to resume, or give a copy with --corpus."
        ) from error
    with partial.open("rb") as file:
        found = hashlib.file_digest(file, "md5").hexdigest()
    if found != md5:
        partial.unlink()
        raise UserError(f"{url} has the MD5 sum {found}, not {md5}. Try again, or give a copy with --corpus.")
    partial.rename(path)


def _append_rest(url: str, partial: Path, on_progress: Callable[[int, int], None]) -> None:
    have = partial.stat().st_size if partial.exists() else 0
    try:
        response = urlopen(Request(url, headers={"Range": f"bytes={have}-"}), timeout=TIMEOUT_SECONDS)
    except HTTPError as error:
        if error.code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE and have:
            return
        raise
    with response, partial.open("ab" if response.status == HTTPStatus.PARTIAL_CONTENT else "wb") as file:
        total = file.tell() + (response.length or 0)
        while block := response.read(1 << 16):
            file.write(block)
            on_progress(file.tell(), total)
        if file.tell() < total:
            raise ConnectionError(f"the connection closed after {file.tell()} of {total} bytes")


def unzip(archive: Path, folder: Path) -> None:
    """`folder` appears whole or not at all."""
    partial = folder.with_name(folder.name + ".unpacking")
    shutil.rmtree(partial, ignore_errors=True)
    with zipfile.ZipFile(archive) as zipped:
        zipped.extractall(partial)
    partial.rename(folder)
