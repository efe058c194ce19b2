"""Getting a published corpus, and finding its audio by the form of its names."""

import os
import re
import shutil
import sys
from pathlib import Path

from paraling.errors import UserError


def fetch_zip(url: str, md5: str, corpus: Path) -> None:
    """`corpus` appears whole or not at all."""
    import pooch

    try:
        archive = pooch.retrieve(
            url, f"md5:{md5}", f"{corpus.name}.zip", corpus.parent, progressbar=sys.stderr.isatty()
        )
    except (OSError, ValueError) as error:
        raise UserError(f"Could not download {url}: {error}\nTry again, or give a copy with --corpus.") from error
    unpacking = corpus.with_name(f"{corpus.name}.unpacking")
    shutil.rmtree(unpacking, ignore_errors=True)
    shutil.unpack_archive(archive, unpacking)
    unpacking.rename(corpus)
    os.remove(archive)


def find_audio(corpus: Path, stem: str) -> dict[Path, re.Match[str]]:
    """The WAV and FLAC files anywhere under `corpus` whose names match `stem`."""
    if not corpus.is_dir():
        raise UserError(f"There is no folder {corpus}. Give the unpacked corpus with --corpus, or start from stage 0.")
    pattern = re.compile(rf"{stem}\.(?i:wav|flac)")
    found: dict[str, tuple[Path, re.Match[str]]] = {}
    for folder, folders, names in os.walk(corpus.absolute(), followlinks=True):
        folders.sort()
        for match in filter(None, map(pattern.fullmatch, sorted(names))):
            path = Path(folder, match[0])
            first = found.setdefault(path.stem, (path, match))[0]
            if first != path and first.read_bytes() != path.read_bytes():  # mirrors often hold a second copy
                raise UserError(f"{first} and {path} have one name but differ. Give --corpus a folder with one copy.")
    if not found:
        raise UserError(f"{corpus} has no WAV or FLAC file with a name of this corpus's form.")
    return dict(found.values())
