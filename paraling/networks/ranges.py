"""Tensors out of a safetensors file on the hub, by HTTP ranges.

Such a file is the length of a JSON header in 8 bytes, the header, and then the tensors' bytes.
"""

from collections.abc import Collection, Iterator
from functools import cache
from http import HTTPStatus
from pathlib import Path

import msgspec

from paraling.errors import UserError
from paraling.networks.pretrained import name_and_revision

LENGTH_BYTES = 8
LONGEST_HEADER = 100_000_000  # as safetensors has it
ATTEMPTS = 3


class NoRanges(Exception):
    """The hub gives this model's weights only whole."""


class Entry(msgspec.Struct):
    dtype: str
    shape: list[int]
    data_offsets: tuple[int, int]


def _request(url: str, start: int, end: int) -> bytes:
    from huggingface_hub.constants import HF_HUB_DOWNLOAD_TIMEOUT
    from huggingface_hub.utils import build_hf_headers, hf_raise_for_status, http_stream_backoff

    headers = build_hf_headers() | {"Range": f"bytes={start}-{end - 1}", "Accept-Encoding": "identity"}
    with http_stream_backoff("GET", url, headers=headers, timeout=HF_HUB_DOWNLOAD_TIMEOUT, max_retries=2) as response:
        if response.status_code == HTTPStatus.NOT_FOUND:
            raise FileNotFoundError(url)
        hf_raise_for_status(response)
        if not response.headers.get("Content-Range", "").startswith(f"bytes {start}-"):
            raise NoRanges  # and the body, which is the whole file, is left unread
        return response.read()


def _read(url: str, start: int, end: int) -> bytes:
    from huggingface_hub.utils import httpx

    for _ in range(ATTEMPTS):
        try:
            if len(content := _request(url, start, end)) == end - start:
                return content
            fault = "it was cut short"
        except httpx.TransportError as error:
            fault = str(error)
    raise UserError(f"Could not fetch {url}: {fault}. Run it again; what was fetched is kept.")


@cache
def _header(url: str) -> tuple[int, dict[str, Entry]]:
    """Where the tensors start, and the entry of each."""
    length = int.from_bytes(_read(url, 0, LENGTH_BYTES), "little")
    if length > LONGEST_HEADER:
        raise ValueError(f"{url} is no safetensors file.")
    fields = msgspec.json.decode(_read(url, LENGTH_BYTES, LENGTH_BYTES + length), type=dict[str, object])
    fields.pop("__metadata__", None)
    return LENGTH_BYTES + length, msgspec.convert(fields, dict[str, Entry])


def _stretches(spans: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """Sorted spans, with those that touch joined."""
    starts, ends = {start for start, _ in spans}, {end for _, end in spans}
    return zip(sorted(starts - ends), sorted(ends - starts), strict=True)


def fetch_tensors(model: str, files: list[str], names: Collection[str], out: Path) -> None:
    """Writes those of `names` that the files have, as a safetensors file of their own."""
    from huggingface_hub import hf_hub_url

    repository, commit = name_and_revision(model)
    kept: dict[str, Entry] = {}
    content: list[bytes] = []
    size = 0
    for url in (hf_hub_url(repository, file, revision=commit) for file in files):
        origin, entries = _header(url)
        wanted = sorted((entry.data_offsets, name) for name, entry in entries.items() if name in names)
        content += [_read(url, origin + start, origin + end) for start, end in _stretches([span for span, _ in wanted])]
        for (start, end), name in wanted:
            kept[name] = msgspec.structs.replace(entries[name], data_offsets=(size, size + end - start))
            size += end - start
    header = msgspec.json.encode(kept)
    header += b" " * (-len(header) % LENGTH_BYTES)
    with out.open("wb") as file:
        file.writelines([len(header).to_bytes(LENGTH_BYTES, "little"), header, *content])
