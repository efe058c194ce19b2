import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from helpers import ENVIRONMENT, ROOT, predictions, run

pytestmark = pytest.mark.skipif(
    not shutil.which("slurmd", path=f"{os.environ['PATH']}:/usr/sbin")
    or subprocess.run(["unshare", "--uts", "true"]).returncode,
    reason="needs Slurm, and the right to make a namespace",
)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return str(server.getsockname()[1])


def ask(*command):
    return subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True).stdout.split()


def until(condition):
    deadline = time.monotonic() + 90
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return result


@pytest.fixture(scope="module", autouse=True)
def cluster():
    with tempfile.TemporaryDirectory() as folder:  # short, as it holds sockets
        # In a UTS namespace whose host is localhost, since the daemons listen on their host name's address.
        script = 'hostname localhost && exec "$@"'
        command = [
            "unshare",
            "--uts",
            "sh",
            "-c",
            script,
            "-",
            ROOT / "tests/slurm.sh",
            folder,
            free_port(),
            free_port(),
        ]
        daemons = subprocess.Popen(command)
        ENVIRONMENT["SLURM_CONF"] = f"{folder}/slurm.conf"
        try:
            until(lambda: Path(folder, "slurmd.pid").exists() and ask("sinfo", "-h", "-o", "%T") == ["idle"])
            yield
        finally:
            ask("scancel", "--me")
            del ENVIRONMENT["SLURM_CONF"]
            daemons.terminate()
            daemons.wait()
            time.sleep(1)


def start(*command):
    words = list(map(str, command))
    process = subprocess.Popen(words, env=ENVIRONMENT, stderr=subprocess.PIPE, text=True, start_new_session=True)
    return process, until(lambda: ask("squeue", "-h", "-t", "running", "-o", "%i"))[0]


def test_a_cancelled_run_resumes_to_the_predictions_of_a_local_one(finished, tmp_path):
    copy = finished.copy(tmp_path / "my work")
    copy.arguments += ("--cmd", "slurm.py --time 10", "--nj", 2, "--stop-stage", 9)
    for name in "feats/mfcc", "exp/label":
        shutil.rmtree(copy.work / name)
    copy.run("--stop-stage", 2)
    process, job = start(*copy.command())
    run("scancel", job.partition("_")[0])
    assert "ended as CANCELLED" in process.communicate()[1] and process.returncode == 1
    assert "frames (mfcc, lld, voice): up to date" in copy.run()
    assert predictions(copy.work) == predictions(finished.work)


def test_a_failure_and_a_refusal_are_reported(tmp_path):
    output = run(
        "slurm.py", "JOB=1:2", "log/a.JOB.log", "ls", "/JOB", ";", "test", "JOB", "=", 1, cwd=tmp_path, ok=False
    )
    assert output.count("ended as FAILED; see log/a.2.log") == output.count("ended as") == 1
    assert "No such file" in (tmp_path / "log/a.2.log").read_text()
    assert "partition" in run("slurm.py", "--partition", "none", "a.log", "true", cwd=tmp_path, ok=False)


def test_options_in_every_spelling_and_kaldis_conf_file(tmp_path):
    say = "JOBNO=1:2", "a.JOBNO.log", "printenv", "SLURM_JOB_PARTITION", "SLURM_JOB_NAME"
    (tmp_path / "slurm.conf").write_text(
        "command sbatch --export=PATH\noption queue=* -p $0 -J $0\ndefault queue=main\n"
    )
    for options, name in (("-p", "main", "--time=5", "--job-name=x"), "x"), (("--config", "slurm.conf"), "main"):
        run("slurm.py", *options, *say, cwd=tmp_path)
        assert all(f"\nmain\n{name}\n" in (tmp_path / f"a.{job}.log").read_text() for job in (1, 2))


def test_a_time_out_is_reported(tmp_path):
    process, job = start("slurm.py", "--time", 5, tmp_path / "a.log", "sleep", 300)
    run("scontrol", "update", f"JobId={job}", "EndTime=now+1")
    assert "ended as TIMEOUT" in process.communicate(timeout=150)[1]


def test_ctrl_c_cancels_running_and_waiting_jobs(tmp_path):
    process, _ = start("slurm.py", "JOB=1:4", tmp_path / "a.JOB.log", "sleep", 300)
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait() == 130
    until(lambda: not ask("squeue", "-h"))
