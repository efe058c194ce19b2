import os
from functools import partial

from paraling.engine.jobs import JobOptions
from paraling.engine.runner import Runner
from paraling.engine.tasks import Task
from paraling.settings import options_of


def test_jobs_find_the_model_cache_though_their_runner_passes_on_only_path(tmp_path, monkeypatch):
    """No token is written down."""
    monkeypatch.setenv("HF_HOME", "/my/cache")
    monkeypatch.setenv("HF_TOKEN", "secret")
    (runner := tmp_path / "bare.sh").write_text('#!/bin/sh\nshift 2\nexec env -i PATH="$PATH" "$@"\n')
    runner.chmod(0o755)
    make = partial(os.spawnlp, os.P_WAIT, "sh", "sh", "-c", 'printenv > "$0/environment"')
    Runner("step", tmp_path, options_of(JobOptions, cmd=runner)).run("task", [Task(tmp_path, "task", make)])
    seen = (tmp_path / "environment").read_text()
    assert "HF_HOME=/my/cache" in seen and "OMP_NUM_THREADS=1" in seen and "secret" not in seen
