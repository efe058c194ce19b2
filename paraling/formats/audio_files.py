"""Finding audio files: under a folder, or by a name that was typed on another system."""

import mimetypes
import os
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from paraling.formats.ffmpeg import has_audio

# A file with one of these is audio, and is reported if it cannot be read. Any other is judged by what it holds.
AUDIO_SUFFIXES = frozenset(
    """.3ga .3gp .aac .ac3 .aif .aifc .aiff .amr .ape .au .avi .awb .caf .flac .flv .gsm .m4a .m4b .m4v .mka .mkv .mov
    .mp2 .mp3 .mp4 .mpeg .mpg .nist .oga .ogg .ogv .opus .pcm .raw .sph .spx .w64 .wav .wave .weba .webm .wma .wmv
    .wv""".split()  # noqa: SIM905
)
LITTER = re.compile(r"\._.*|\.DS_Store|__MACOSX|Thumbs\.db|desktop\.ini")  # of macOS and Windows


def names_audio(text: str) -> bool:
    return os.path.splitext(text)[1].lower() in AUDIO_SUFFIXES


def is_audio(path: Path) -> bool:
    if names_audio(path.name):
        return True
    if (mimetypes.guess_type(path.name)[0] or "").startswith(("text/", "image/")) or not path.is_file():
        return False
    with path.open("rb") as file:
        return has_audio(file)


@dataclass
class Listing:
    audio: list[Path]
    others: list[Path]  # files that are no audio, and whatever is hidden or a second link to a folder


def _fail(error: OSError) -> None:
    raise error


def list_folder(folder: Path) -> Listing:
    listing, visited = Listing([], []), {os.path.realpath(folder)}
    for parent, folders, names in os.walk(folder, followlinks=True, onerror=_fail):
        entered = []
        for name in sorted(name for name in folders if not LITTER.fullmatch(name)):
            if name.startswith(".") or (real := os.path.realpath(Path(parent, name))) in visited:
                listing.others.append(Path(parent, name))
            else:
                visited.add(real)
                entered.append(name)
        folders[:] = entered
        for path in (Path(parent, name) for name in sorted(names) if not LITTER.fullmatch(name)):
            (listing.audio if not path.name.startswith(".") and is_audio(path) else listing.others).append(path)
    return listing


def folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


class Locator:
    """Finds the file that a cell names as Windows or macOS would, in any letter case or Unicode form."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._folders: dict[Path, dict[str, list[str]]] = {}

    def _names_in(self, folder: Path) -> dict[str, list[str]]:
        """By folded name, and by folded stem and a slash."""
        if folder not in self._folders:
            names = self._folders[folder] = defaultdict(list)
            for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else []:
                names[folded(name)].append(name)
                names[folded(os.path.splitext(name)[0]) + "/"].append(name)
        return self._folders[folder]

    def candidates(self, cell: str) -> list[Path]:
        """The suffix may be left out."""
        if os.path.isfile(self.root / cell):
            return [self.root / cell]
        *folders, name = (self.root / cell.replace("\\", "/")).parts
        path = Path()
        for part in folders:
            matches = [part] if os.path.isdir(path / part) else self._names_in(path).get(folded(part), [])
            if len(matches) != 1:
                return []
            path /= matches[0]
        if os.path.isfile(path / name):
            return [path / name]
        names = self._names_in(path)
        whole = [path / each for each in names.get(folded(name), []) if os.path.isfile(path / each)]
        return whole or [path / each for each in names.get(folded(name) + "/", []) if is_audio(path / each)]

    def __call__(self, cell: str) -> Path | None:
        found = self.candidates(cell) if cell else []
        return found[0] if len(found) == 1 else None
