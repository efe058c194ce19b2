"""Options on the command line, which wins over each --config file."""

import argparse
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from paraling.conf import defaults, find_conf, flag, unknown_option
from paraling.errors import UserError
from paraling.settings import Settings
from paraling.types import Options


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


def settings_of(args: argparse.Namespace, *conf_folders: Path) -> Settings:
    texts = {name: text for name, text in vars(args).items() if name in defaults() and text is not None}
    return Settings.of(texts, "command line", [find_conf(path, *conf_folders) for path in args.config])
