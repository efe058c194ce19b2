"""Stages 2 and 3: an extractor run over a data directory, into feats/<name>/."""

import shutil
from collections import ChainMap
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from paraling.corpus.data_dir import AUDIO_TABLES, DataDir
from paraling.errors import UserError, some_of
from paraling.features.base import Extractor
from paraling.formats.archive import ArchiveWriter
from paraling.formats.state import save_state
from paraling.formats.tables import read_table, write_lines, write_table
from paraling_cli.layout import chosen_streams
from paraling_cli.options import Scope
from paraling_cli.shards import Shards, clips_of
from paraling_cli.step import Step
from paraling_cli.tasks import RECORDS, Task, read_record

PRECOMPUTED = "precomputed.npz"


def corpus_dir(data: Path) -> DataDir:
    """A plain data directory serves as well as a recipe's data folder."""
    return DataDir(data if (data / "wav.scp").exists() else data / "all")


def _training_labels(data: Path, targets: tuple[str, ...]) -> dict[str, dict[str, str]]:
    """By target, those of the first fold of each task. A single data directory has none."""
    tasks = read_table(data / "folds", allow_empty=True) if (data / "folds").is_file() else {}
    firsts = {task: name for name, task in reversed(tasks.items()) if name.startswith("fold")}
    folds = [DataDir(data / name / "train") for name in firsts.values()]
    tables = {
        target: [fold.table(f"utt2{target}") for fold in folds if fold.has(f"utt2{target}")] for target in targets
    }
    return {target: dict(ChainMap(*found)) for target, found in tables.items() if found}


def check_supplied_features(step: Step) -> None:
    streams = chosen_streams(step.settings).values()
    supplied = [stream for stream in streams if isinstance(stream, Extractor) and not stream.takes_new_audio()]
    if supplied and step.queue is None:
        data = corpus_dir(step.args.data)
        clips = clips_of(
            {path.name: data.table(path.name) for path in [step.require(data.path / "wav.scp"), *data.audio_files()]}
        )
        for stream in supplied:
            stream.check(clips, _training_labels(step.args.data, step.settings[Scope].targets))


def _extract_shard(extractor: Extractor, shards: Shards, name: str, out: Path) -> None:
    extractor.prepare()
    writers: dict[str, ArchiveWriter] = {}
    with ExitStack() as stack:
        for key, outputs in shards.each(name, extractor.extract_many, extractor.batch):
            for output, value in outputs.items():
                if isinstance(value, str):
                    with (out / f"{name}.{output}").open("a", encoding="utf-8") as file:
                        file.write(value)
                    continue
                if output not in writers:
                    writers[output] = stack.enter_context(ArchiveWriter(out / f"{name}.{output}.scp"))
                writers[output].write(key, value)
    for output, columns in extractor.columns().items():
        write_lines(out / f"{name}.{output}.columns", columns)


def _precompute(extractor: Extractor, out: Path) -> None:
    save_state(out / PRECOMPUTED, extractor.precomputed())


def _join_shards(parts: list[Path], out: Path) -> None:
    """shard3.feats.scp and its like become feats.scp. The arks stay where they are."""
    for output in {part.name.partition(".")[2] for part in parts}:
        files = [part for part in parts if part.name.partition(".")[2] == output]
        if output.endswith(".scp"):
            table = {key: value for file in files for key, value in read_table(file).items()}
            write_table(out / output, table)
        else:
            with (out / output).open("wb") as joined:
                for file in files[: 1 if output.endswith(".columns") else None]:
                    with file.open("rb") as source:
                        shutil.copyfileobj(source, joined)


def extract(step: Step, title: str, extractors: dict[str, Extractor], with_text: bool = True) -> None:
    if not extractors:
        return
    data = corpus_dir(step.args.data)
    step.require(data.path / "wav.scp")
    tables = {name: data.table(name) for name in (*AUDIO_TABLES, "text") if data.has(name)}
    if not tables["wav.scp"]:
        raise UserError(f"{data.path} lists no utterances.")
    needs = {name: with_text and each.reads_text and "text" in tables for name, each in extractors.items()}
    by_need = {need: Shards(clips_of(tables, need)) for need in set(needs.values())}
    shards = {name: by_need[need] for name, need in needs.items()}
    tasks = []
    for name, extractor in extractors.items():
        files, folder = extractor.files(), step.args.feats / name
        if inside := [file for file in files if file.resolve().parent == folder.resolve()]:
            raise UserError(f"`{name}` reads {some_of(inside)}, and writes its own files there. Move yours elsewhere.")
        for shard in shards[name].clips:
            task = shards[name].task(folder, shard, partial(_extract_shard, extractor, shards[name], shard))
            task.inputs, task.options = [*task.inputs, *files], [extractor.options]
            task.weight *= extractor.cost
            tasks.append(task)
        if extractor.precomputes:
            make = partial(_precompute, extractor)
            tasks.append(Task(folder, "precomputed", make, files, [extractor.options]))
    step.run(f"{title} ({', '.join(extractors)})", tasks)
    joins = []
    for name in extractors:
        folder = step.args.feats / name
        shards[name].discard_others(folder)
        records = [read_record(folder / RECORDS / f"{shard}.json") for shard in sorted(shards[name].clips)]
        parts = [folder / file for record in records if record for file in record.outputs if not file.endswith(".ark")]
        joins.append(
            Task(
                folder,
                "index",
                partial(_join_shards, parts),
                [*parts, *data.audio_files(), *[data.path / "text"] * needs[name]],
            )
        )
    step.run("index", joins, here=True, quiet=True)
