import shutil

import pytest

from helpers import DEMO, ROOT, run
from paraling.conf import defaults, read_conf
from paraling.errors import UserError
from paraling.experiment.groups import ALL_GROUPS
from paraling.learners.svm import SvmOptions
from paraling.settings import Settings
from paraling_cli.options import Parser, settings_of


def test_the_command_line_wins_over_conf_files_in_any_spelling(tmp_path):
    (conf := tmp_path / "a.conf").write_bytes(
        b'\xef\xbb\xbf# note\r\n--svm_c="1 10"  # why\r\n\r\n--inner-folds=3\r\n--imbalance=none'
    )
    args = Parser("", [SvmOptions]).read(["--inner_folds", "speaker", "--config", str(conf), "--svm-search=grid"])
    svm = settings_of(args)[SvmOptions]
    assert (svm.svm_c, svm.inner_folds, svm.imbalance, svm.svm_search) == ((1, 10), "speaker", "none", "grid")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--svm-cc=1", "Did you mean --svm-c"),
        ("--svm-c=-1", "cannot be"),
        ("--svm-c=nan", "cannot be"),
        ("svm-c 1", "--name=value"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, message):
    (conf := tmp_path / "a.conf").write_text(f"\n{line}\n")
    with pytest.raises(UserError, match=f"a.conf, line 2: .*{message}"):
        Settings(read_conf(conf))[SvmOptions]


def test_every_option_has_a_default_and_help_and_every_conf_file_is_valid():
    assert {name for group in ALL_GROUPS for name in group.__struct_fields__} == defaults().keys()
    assert all(setting.comment for setting in defaults().values())
    for conf in *ROOT.glob("conf/*.conf"), *ROOT.glob("egs/*/conf/*.conf"):
        assert all(isinstance(Settings(read_conf(conf))[group], group) for group in ALL_GROUPS)


@pytest.mark.parametrize(
    "script",
    [DEMO, *(path for name in ("steps", "utils", "local") for path in sorted(ROOT.glob(f"{name}/*.py")))],
    ids=lambda path: path.name,
)
def test_help(script):
    assert "usage:" in run(script, "--help")


@pytest.mark.parametrize(
    "arguments", ["--stream pt", "--streams nothing", "--dnn-count 3", "--nj 0", "--stage 5 --stop-stage 4"]
)
def test_a_bad_option_stops_a_recipe_before_any_work(tmp_path, arguments):
    assert arguments.split()[0] in run(DEMO, "--work-dir", tmp_path, *arguments.split(), ok=False)
    assert not list(tmp_path.iterdir())


def test_a_conf_file_is_found_by_its_name():
    assert settings_of(Parser("", []).read(["--config", "paper"]))[SvmOptions].choose == "best"


def test_a_copy_of_a_recipe_outside_the_tree_names_the_remedy(tmp_path):
    copy = shutil.copytree(ROOT / "egs/TEMPLATE", tmp_path / "a/b/mine")
    assert "paraling new" in run(copy / "run.sh", ok=False)
