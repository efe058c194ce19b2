"""`paraling new`: a recipe outside the repository, which calls the installed steps."""

import re
import shlex
from pathlib import Path

from paraling.conf import ROOT
from paraling.errors import UserError
from paraling.experiment.launch import path_script

IN_THE_TREE = re.compile(r'/\.\./\.\./path\.sh" \|\|.*')


def write_recipe(folder: Path, name: str) -> None:
    recipes = {path.parent.name: path.parent for path in sorted(ROOT.glob("egs/*/run.sh"))}
    if name not in recipes:
        raise UserError(f"There is no recipe {name}. Choose from: {', '.join(recipes)}.")
    files = {
        "run.sh": IN_THE_TREE.sub('/path.sh" || exit', (recipes[name] / "run.sh").read_text(encoding="utf-8")),
        "conf/recipe.conf": (recipes[name] / "conf/recipe.conf").read_text(encoding="utf-8"),
        "path.sh": path_script(),
    }
    if present := [file for file in files if (folder / file).exists()]:
        raise UserError(f"{folder} already has {present[0]}. Name a new folder.")
    (folder / "conf").mkdir(parents=True, exist_ok=True)
    for file, text in files.items():
        (folder / file).write_text(text, encoding="utf-8")
    (folder / "run.sh").chmod(0o755)
    print(f"Wrote {folder}. Next: {shlex.quote(str(folder.absolute() / 'run.sh'))} --help")
