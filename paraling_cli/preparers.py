"""What the scripts in local/ share: getting a corpus, finding its audio, and writing its data directory."""

import os
import re
import sys
from collections.abc import Callable
from pathlib import Path

from paraling.corpus.data_dir import GIVEN_IDS, Tables, spk2utt
from paraling.corpus.kaldi_rules import as_kaldi_wants
from paraling.errors import UserError
from paraling.formats.tables import write_table
from paraling_cli.digests import digest_of
from paraling_cli.layout import refuse_written_corpus
from paraling_cli.options import Parser
from paraling_cli.progress import Progress
from paraling_cli.step import Step, plain_failures
from paraling_cli.tasks import Task, read_record


def fetch_zip(url: str, md5: str, corpus: Path) -> None:
    from paraling.corpus.download import download, unzip

    archive = corpus.with_name(corpus.name + ".zip")
    corpus.parent.mkdir(parents=True, exist_ok=True)
    if not archive.exists():
        with Progress("download") as progress:
            download(url, md5, archive, progress.update)
    unzip(archive, corpus)
    archive.unlink()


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


def write_corpus(step: Step, folder: Path, tables: Tables, texts: dict[str, str]) -> None:
    """Edits to the tables stand until the corpus changes, and are then kept in a backup."""
    given, tables = tables, as_kaldi_wants(tables)
    if tables["utt2spk"].keys() != given["utt2spk"].keys():
        step.say(f"  Ids were changed to sort by speaker, as Kaldi needs. {GIVEN_IDS} has the old ones.")
    if folder.name != "all":  # make_folds.py writes that one, after any edits
        tables["spk2utt"] = spk2utt(tables["utt2spk"])

    def make(out: Path) -> None:
        for name, table in tables.items():
            write_table(out / name, table)
        for name, text in texts.items():
            (out / name).write_text(text, encoding="utf-8")

    task = Task(folder, "prepare", make, details=digest_of([tables, texts]))
    record = read_record(task.record_path)
    ours = record.outputs if record else {}
    present = [name for name in sorted(ours) if (folder / name).exists()]
    edited = [name for name in present if step.digests(os.path.abspath(folder / name)) != ours.get(name)]
    if edited and record and record.details == task.details and len(present) == len(ours):
        step.say(f"  {folder}: keeping your edits to {', '.join(edited)}")
        return
    step.run(str(folder), [task], here=True)


def run_preparer(
    description: str | None,
    get: Callable[[Path], None],
    describe: Callable[[Path], Tables],
    other_files: Callable[[Path], dict[str, str]] = lambda _: {},
) -> None:
    with plain_failures():
        parser = Parser(description, [])
        parser.add_argument("action", choices=["get", "prepare"], help="put the corpus in a new folder, or describe it")
        parser.add_argument("corpus", type=Path, help="the corpus's folder")
        parser.add_argument("data", type=Path, nargs="?", default="data", help="`prepare` writes all/ in this folder")
        args = parser.read(sys.argv[1:])
        if args.action == "prepare":
            refuse_written_corpus(args.corpus, args.data)
            write_corpus(
                Step(args, args.data, None),
                args.data / "all",
                describe(args.corpus),
                other_files(args.corpus),
            )
        elif args.corpus.exists():
            print(f"  {args.corpus}: up to date")
        else:
            get(args.corpus)
