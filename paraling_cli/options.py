"""Option values. The command line wins over each --config file, and those over the defaults in conf/."""

import argparse
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, NoReturn, TypeVar, get_args, get_origin

import msgspec

from paraling.errors import UserError
from paraling.types import NOT_EMPTY, Count, Natural, Options, PathText
from paraling_cli.conf import Setting, defaults, find_conf, flag, read_conf, unknown_option

Group = TypeVar("Group", bound=Options)


class JobOptions(Options, frozen=True):
    nj: Count | Literal["all"]
    cmd: str

    @property
    def jobs(self) -> int:
        if self.nj != "all":
            return self.nj
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Seed(Options, frozen=True):
    seed: Natural


class Scope(Options, frozen=True):
    """Which parts of an experiment to work on."""

    streams: Annotated[tuple[str, ...], NOT_EMPTY]
    targets: Annotated[tuple[str, ...], NOT_EMPTY]
    folds: tuple[Count | Literal["final"], ...]


class TaskOptions(Options, frozen=True):
    fusion_tasks: tuple[Annotated[str, msgspec.Meta(pattern="^[a-z]+:.")], ...]


class OutputOptions(Options, frozen=True):
    submission: Literal["none", "csv", "arff"]
    submission_name: Literal["file", "utt"]
    submission_column: str


class ReportOptions(Options, frozen=True):
    report_clips: Natural


class ExportOptions(Options, frozen=True):
    export_from: Count | Literal["all", "none"]
    export_transcripts: Literal["recognized", "supplied"]


class Settings:
    def __init__(self, given: dict[str, Setting]) -> None:
        for name, setting in given.items():
            if name not in defaults():
                raise UserError(f"{setting.origin}: {unknown_option(name)}")
        self.given = given

    def __getitem__(self, group: type[Group]) -> Group:
        return group(**{field.name: self._value(field.name, field.type) for field in msgspec.structs.fields(group)})

    def _value(self, name: str, annotation: Any) -> Any:
        setting = self.given.get(name) or defaults()[name]
        bare = get_args(annotation)[0] if get_origin(annotation) is Annotated else annotation
        value: object = setting.text
        if get_origin(bare) is tuple:
            words = dict.fromkeys(setting.text.replace(",", " ").split())
            value = [int(word) if word.isdecimal() and get_args(bare)[0] is not str else word for word in words]
        elif setting.text.isdecimal() and bare is not str:
            value = int(setting.text)
        try:
            return msgspec.convert(value, annotation, strict=False)
        except msgspec.ValidationError as error:
            reason = str(error).partition(" - at ")[0]
            fault = f"{setting.origin}: {flag(name)} cannot be {setting.text!r} ({reason})."
            raise UserError(f"{fault}\n{defaults()[name].comment}") from error


class Parser(argparse.ArgumentParser):
    """Takes `--name value` and `--name=value`, with hyphens or underscores."""

    def __init__(self, description: str | None, groups: Iterable[type[Options]], **kwargs: Any) -> None:
        super().__init__(
            description=description,
            allow_abbrev=False,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            **kwargs,
        )
        self.add_argument("--config", action="append", default=[], type=Path, metavar="FILE", help="a conf file")
        self.names = list(dict.fromkeys(name for group in groups for name in group.__struct_fields__))
        for name in self.names:
            self.add_option(name)

    def add_option(self, name: str, listed: bool = True) -> None:
        default = defaults()[name]
        text = f"{default.comment} (default: {default.text or 'none'})".replace("%", "%%")
        self.add_argument(flag(name), metavar="X", help=text if listed else argparse.SUPPRESS)

    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}\nSee --help.")

    def read(self, argv: Sequence[str]) -> argparse.Namespace:
        words = []
        for word in argv:
            name, equals, value = word.partition("=")
            if name.startswith("--") and len(name) > 2:
                name = name.replace("_", "-")
                if name not in self._option_string_actions:
                    option = name[2:].replace("-", "_")
                    self.error(
                        f"{name} is not an option of this step." if option in defaults() else unknown_option(option)
                    )
            words.append(name + equals + value)
        return self.parse_args(words)


def settings_of(args: argparse.Namespace) -> Settings:
    given = {name: setting for path in args.config for name, setting in read_conf(find_conf(path)).items()}
    for name, text in vars(args).items():
        if name in defaults() and text is not None:
            given[name] = Setting(text, "command line")
    return Settings(given)


def path_options(groups: Iterable[type[Options]]) -> set[str]:
    return {field.name for group in groups for field in msgspec.structs.fields(group) if field.type == PathText}
