"""Nothing of the user's is overwritten, and their audio goes nowhere unasked."""

import shutil

from helpers import ROOT, run, template
from paraling.formats.archive import Archive, write_archive


def test_edited_outputs_are_backed_up_and_named_even_if_a_job_replaces_them(finished, tmp_path):
    experiment = finished.copy(tmp_path / "work")
    names = "report/label-systems.tex", "label/predictions/fusion.csv", "label/fold1/systems/pt.classes"
    for name in names:
        with (experiment.work / "exp" / name).open("a") as file:
            file.write("my edit\n")
    edited = {(experiment.work / "exp" / name).read_text() for name in names}
    output = experiment.run("--stage", 7, "--stop-stage", 9)
    backups = [file for file in experiment.work.glob("**/.backup/**/*") if file.is_file()]
    assert {file.read_text() for file in backups} == edited and len(backups) == 3
    assert all(f"{file.name} in {experiment.work}" in output for file in backups)
    assert "copy of" not in experiment.run("--stage", 8, "--stop-stage", 9, "--fusion", "mean")


def test_the_report_holds_no_audio_by_default(finished):
    page = (finished.work / "exp/report.html").read_text()
    assert "UAR 100" not in page and "data:audio" not in page


def test_the_output_never_goes_into_the_corpus(voices):
    arguments = "--corpus", voices, "--work-dir", voices / "exp"
    assert "inside the corpus" in run(ROOT / "egs/TEMPLATE/run.sh", *arguments, ok=False)
    assert not (voices / "exp").exists()


def test_an_input_where_the_run_writes_is_refused(finished, tmp_path):
    work = shutil.copytree(finished.work / "data", tmp_path / "work/data").parent
    (work / "feats/custom").mkdir(parents=True)
    write_archive(work / "feats/custom/feats.scp", Archive(finished.work / "feats/voice/feats.scp").items())
    before = {file: file.read_bytes() for file in work.rglob("*") if file.is_file() and file.suffix != ".json"}
    for corpus in "data/fold1", "data/final1/train", "feats/custom":
        assert "would change the corpus" in template(work, work / corpus, ok=False)
    assert "would change the corpus" in run("import_corpus.py", "data/fold1", "data", cwd=work, ok=False)
    own = "--streams", "custom", "--custom-feats", "feats/custom/feats.scp", "data/all", "feats"
    assert "writes its own files there" in run("make_utterance_feats.py", *own, cwd=work, ok=False)
    assert all(file.read_bytes() == content for file, content in before.items())
