"""With stand-ins for Slurm's programs. recipes/test_slurm.py has the real ones."""

import subprocess

from helpers import ENVIRONMENT
from paraling.engine.arrays import read_array
from paraling.engine.slurm import sbatch_command


def test_options_reach_sbatch_as_they_are_meant(tmp_path):
    words = "-p short --mem=4G --exclusive --gpu 0 --num_threads 2 -Alab --max-jobs-run 2 JOB=1:3 a.JOB.log true"
    array = read_array(words.split())
    assert (len(array.jobs), array.most_at_once) == (3, 2)
    assert sbatch_command(array) == ["sbatch", "--mem=4G", "--cpus-per-task=2", "-p", "short", "--exclusive", "-Alab"]
    rules = "command sbatch --export=PATH  # why\noption mem=* --mem-per-cpu $0\ndefault gpu=0\noption gpu=0 -p shared"
    (tmp_path / "slurm.conf").write_text(rules)
    array = read_array(["--config", str(tmp_path / "slurm.conf"), "--mem", "2G", "a.log", "true"])
    assert sbatch_command(array) == ["sbatch", "--export=PATH", "--mem-per-cpu", "2G", "-p", "shared"]


def test_jobs_on_another_cluster_are_looked_for_there(tmp_path):
    scripts = {
        "sbatch": "echo '7;far'",
        "squeue": 'case $* in *--clusters=far*) printf "CLUSTER: far\\n1 COMPLETED\\n" ;; esac',
    }
    for name, script in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    environment = ENVIRONMENT | {"PATH": f"{tmp_path}:{ENVIRONMENT['PATH']}"}
    subprocess.run(["slurm.py", "--clusters", "far", tmp_path / "a.log", "true"], env=environment, check=True)
