from helpers import run


def test_an_array_of_jobs_with_a_pipe_and_awkward_text(tmp_path):
    run(
        "run.py",
        "--mem",
        "1G",
        "JOB=2:3",
        "log/a.JOB.log",
        "echo",
        "it's $HOME JOB",
        "|",
        "cat",
        ">",
        "out JOB",
        cwd=tmp_path,
    )
    assert [(tmp_path / f"out {job}").read_text() for job in (2, 3)] == ["it's $HOME 2\n", "it's $HOME 3\n"]


def test_a_failed_job_is_named(tmp_path):
    assert "1 of 3 jobs failed; see a.2.log" in run(
        "run.py", "JOB=1:3", "a.JOB.log", "test", "JOB", "!=", "2", cwd=tmp_path, ok=False
    )
