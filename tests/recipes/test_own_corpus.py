import shutil
from html.parser import HTMLParser

import numpy as np
import soundfile

from helpers import QUICK, predictions, read_csv, run, table, template
from paraling.formats.tables import read_table


def test_a_table_a_folder_and_kaldi_directories_give_the_same_predictions(tmp_path, rows):
    for path, speaker, label, split in rows:
        (folder := tmp_path / "folder" / split / label / f"the {speaker[::-1]}").mkdir(parents=True, exist_ok=True)
        shutil.copy(path, folder)
        (kaldi := tmp_path / "recipe/data" / split).mkdir(parents=True, exist_ok=True)
        shutil.copy(path, tmp_path / "recipe")
        lines = {"wav.scp": f"r{path.stem} cat {path.name} |", "segments": f"{path.stem} r{path.stem} 0 -1"}
        for name, line in (lines | {"utt2spk": f"{path.stem} {speaker}", "utt2label": f"{path.stem} {label}"}).items():
            with (kaldi / name).open("a") as file:
                print(line, file=file)
    ways = (
        [table(tmp_path, rows[::-1])],
        [tmp_path / "folder", "--pattern", "{split}/{label}/{speaker}/*"],
        [tmp_path / "recipe/data"],
    )
    answers = []
    for index, arguments in enumerate(ways):
        template(tmp_path / f"work{index}", *arguments, *QUICK, "--stop-stage", 9)
        answers.append(
            {(system, name.strip("' |")): row for (system, name), row in predictions(tmp_path / f"work{index}").items()}
        )
    assert answers[0] == answers[1] == answers[2] and len(answers[0]) == 4 * 32


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.sources = [], [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.texts.append(text)


def test_awkward_labels_stay_text_with_two_targets(tmp_path, rows):
    names = {"calm": "<script>x", "lively": "50%_a $x^$", "tense": "=1+1", "weary": "疲れ"}
    lines = [
        f'{path},"$(touch ran) {speaker}",{names[label]},{split},{label < "m"}' for path, speaker, label, split in rows
    ]
    (tmp_path / "a.csv").write_text("\n".join(["path,speaker,label,split,Is Early", *lines]), encoding="utf-8")
    output = template(
        tmp_path / "work",
        tmp_path / "a.csv",
        "--targets",
        "label is_early",
        "--streams",
        "compare boaw",
        "--submission",
        "csv",
        "--report-clips",
        6,
    )
    exp = tmp_path / "work/exp"
    assert "Mean UAR" in output and not list(tmp_path.rglob("ran"))
    assert [path.parts[-4] for path in exp.glob("*/fold1/boaw/16")] == ["shared"]
    page = Page(exp / "report.html")
    assert "script" not in page.tags and set(names.values()) < set(page.texts)
    assert page.tags.count("audio") > 3 and all(source.startswith("data:") for source in page.sources)
    assert any("only a large difference" in text for text in page.texts)
    assert list(read_csv(exp / "label/predictions/fusion.csv")[0])[3:] == ["50%_a $x^$", "<script>x", "'=1+1", "疲れ"]
    assert "\n=" not in (exp / "label/submission/fusion.csv").read_text().replace(",", "\n")
    assert r"50\%\_a" in (exp / "report/label-recalls.tex").read_text()
    assert (exp / "report/is_early-confusion-fusion.pdf").read_bytes().startswith(b"%PDF")
    uar = {row["system"]: float(row["uar"]) for row in read_csv(exp / "results.csv") if row["target"] == "label"}
    compared = run("compare_experiments.py", exp, exp.parent, "--system", "compare", "--second-system", "boaw-global")
    assert f"UAR {uar['compare']:.2f} against {uar['boaw-global']:.2f}" in compared


def test_bad_rows_are_reported_together_and_dropped_only_on_request(tmp_path, rows):
    (tmp_path / "empty.wav").touch()
    soundfile.write(tmp_path / "nan.wav", np.full(99, np.nan), 16000, "FLOAT")
    bad = [[name, "voice01", "calm", "train"] for name in ("gone.wav", "empty.wav", "nan.wav")]
    leak = [*rows[-1][:1], "voice01", rows[-1][2], "test"]
    output = template(tmp_path / "work", table(tmp_path, bad + rows[:-1] + [leak]), ok=False)
    assert all(f"labels.csv, line {line}: " in output for line in (2, 3, 4, 100))
    assert "voice01 is in the test set" in template(
        tmp_path / "work", tmp_path / "labels.csv", "--skip-bad", "true", ok=False
    )
    output = template(tmp_path / "work", table(tmp_path, bad + rows), "--skip-bad", "true", "--stop-stage", 1)
    assert "3 row(s) were left out" in output and "test: 32 utterances, 4 speakers" in output
    assert len((tmp_path / "work/data/all/skipped").read_text().splitlines()) == 3
    rows[0][2] = "weary"
    output = template(tmp_path / "work", table(tmp_path, bad + rows), "--skip-bad", "true", "--stop-stage", 1)
    assert output.count("audio check: up to date") == 2


def test_without_speakers_it_refuses_or_says_that_it_guessed(tmp_path, rows):
    corpus = table(tmp_path, [[row[0], row[2]] for row in rows], ("path", "label"))
    assert "inflate" in template(tmp_path / "work", corpus, ok=False)
    assert "stand in for speakers" in template(
        tmp_path / "work", corpus, "--unknown-speakers", "cluster", "--stop-stage", 1
    )
    groups = read_table(tmp_path / "work/data/all/utt2spk")
    assert len({(key[:7], group) for key, group in groups.items()}) < 2 * 12  # few voices are split
