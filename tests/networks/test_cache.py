import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from paraling.networks.cache import DERIVED, cached_folder, version_of


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_ASSETS_CACHE", str(tmp_path / "assets"))
    return tmp_path / "assets/paraling"


def use(made, name="entry"):
    def make(folder):
        made.append(folder)
        time.sleep(0.05)
        (folder / "file").write_text("whole")

    with cached_folder(name, make) as folder:
        return (folder / "file").read_text()


def test_jobs_that_start_together_make_it_once_and_damage_is_mended(root):
    made = []
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(use, [made] * 4)) == ["whole"] * 4 and len(made) == 1
    (root / "entry/file").write_text("wholf")
    assert use(made) == "whole" and len(made) == 2


def test_a_failure_leaves_nothing_that_looks_finished(root):
    def fail(folder):
        (folder / "file").write_text("half")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), cached_folder("entry", fail):
        pass
    assert not list(root.glob("*/")) and use([]) == "whole"


def test_a_cache_that_cannot_be_written_is_passed_over(root):
    root.parent.write_text("a file, as permissions do not bind root")
    made = []
    assert use(made) == "whole" and not made[0].exists()


def test_only_what_can_be_made_without_the_hub_is_discarded_when_long_unused(root):
    for name in f"{DERIVED}old", f"{DERIVED}used", "fetched":
        use([], name)
    for folder in root.glob("*/"):
        os.utime(folder, (0, 0))
    use([], f"{DERIVED}used")
    use([], "new")
    assert {folder.name for folder in root.glob("*/")} == {f"{DERIVED}used", "fetched", "new"}


def test_a_folders_version_is_its_content(tmp_path):
    versions = []
    for name, content in ("a", "one"), ("b", "one"), ("a", "other"):
        (tmp_path / name).mkdir(exist_ok=True)
        (tmp_path / name / "model.safetensors").write_text(content)
        versions.append(version_of(str(tmp_path / name)))
    assert versions[0] == versions[1] != versions[2]
