"""Empty answers and turns, from Python and the command."""

import csv
import io
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from praatio import textgrid

import paraling
from helpers import ROOT
from paraling.formats.audio import read_audio, stream_audio
from paraling.model.decision import Decision, PersonRule
from paraling.speakers.model import SpeakerModel
from paraling.targets.classes import Classes
from paraling_cli.main import build_parser
from paraling_cli.predict import predict

RATE = 16000
SILENCE = np.zeros(2 * RATE)
HUM = 0.1 * np.sin(2 * np.pi * 50 * np.arange(2 * RATE) / RATE)
OLD_MODEL = ROOT / "tests/model/format1/model"


@pytest.fixture
def model(finished):
    return paraling.load_model(finished.work / "exp/label/model")


@pytest.fixture
def command(capsys):
    def run(*arguments):
        predict(build_parser().parse_args(["predict", *map(str, arguments)]))
        return list(csv.DictReader(io.StringIO(capsys.readouterr().out)))

    return run


@pytest.fixture
def talk(voices):
    """Two voices in turn, with a hum between their fourth and fifth."""
    files = [
        file for pair in zip(*(sorted(voices.glob(f"voice{n}*")) for n in ("02", "11")), strict=True) for file in pair
    ]
    sounds = [soundfile.read(file)[0] for file in files]
    return np.concatenate([np.pad(sound, 4000) for sound in [*sounds[:8], np.pad(HUM, RATE), *sounds[8:]]])


def test_nothing_to_judge_is_an_empty_answer_that_computes_no_stream(model, monkeypatch):
    monkeypatch.setattr("paraling.model.predictor.Reader", None)
    for speakers in None, "cluster", ["anna", "anna"]:
        for answer, reason in zip(
            model.predict_many([SILENCE, HUM], RATE, speakers), ("silence", "no sound"), strict=True
        ):
            assert (answer.label, answer.answer, answer.probabilities) == ("", (), {})
            assert answer.value is answer.interval is None and reason in answer.warning


def test_a_model_of_format_1_gives_silence_no_class(rng):
    answers = paraling.load_model(OLD_MODEL).predict_many([SILENCE, rng.integers(-1, 2, RATE)], RATE)
    assert [(each.label, each.warning) for each in answers] == [("", "nothing to judge: silence")] * 2


def test_empty_recordings_change_no_speakers_answers(model, voices):
    files = sorted(voices.glob("voice0[12]*"))
    names = [file.name[:7] for file in files]
    for speakers, with_empty in ("cluster", "cluster"), (names, [names[0], *names, "nobody"]):
        answers = model.predict_many([HUM, *files, SILENCE], RATE, with_empty)
        assert answers[1:-1] == model.predict_many(files, speakers=speakers)


def test_a_persons_answer_leaves_out_empty_recordings(model, voices):
    model._decision = Decision(person=PersonRule(replace(model._alone, weights=np.ones(1))))
    file = voices / "voice03-tense-1.flac"
    person = model.predict_person([SILENCE, file], RATE)
    assert person.answer == model.predict_person([file]).answer and "left out 1 of 2" in person.warning
    nobody = model.predict_person([SILENCE, SILENCE], RATE)
    assert (nobody.label, nobody.warning) == ("", "nothing to judge: silence")
    model.target, model._decision = Classes(["ill", "well"]), replace(model._decision, positive=0)
    assert model.at_prevalence(nobody, 0.1) == nobody


def test_empty_windows_are_empty_cells_and_gaps(command, voices, tmp_path):
    speech = soundfile.read(voices / "voice04-tense-1.flac")[0][:RATE]
    soundfile.write(file := tmp_path / "a.wav", np.r_[speech, SILENCE, speech], RATE)
    outputs = "--textgrid", tmp_path / "a.TextGrid", "--plot", tmp_path / "a.svg"
    rows = command(OLD_MODEL, file, "--window", 1, "--hop", 1, *outputs)
    assert list(rows[1].values())[4:] == ["", "", "", "", "", "nothing to judge: silence"]
    entries = textgrid.openTextgrid(str(tmp_path / "a.TextGrid"), False).getTier("label").entries
    assert [(each.start, each.end) for each in entries] == [(0, 1), (3, 4)] and (tmp_path / "a.svg").is_file()


def test_turns_of_one_channel_go_to_a_tier_for_each_speaker(command, model, talk, tmp_path):
    soundfile.write(file := tmp_path / "call.wav", np.c_[np.zeros(len(talk)), talk], RATE)
    outputs = "--textgrid", tmp_path / "a.TextGrid", "--plot", tmp_path / "a.svg"
    rows = command(model.folder, file, "--turns", "--channel", "right", *outputs)
    assert [row["speaker"] for row in rows] == ["speaker1", "speaker2"] * 8 and all(row["prediction"] for row in rows)
    grid = textgrid.openTextgrid(str(tmp_path / "a.TextGrid"), False)
    assert grid.tierNames == ("speaker1", "speaker2") and grid.maxTimestamp == pytest.approx(len(talk) / RATE)
    assert [tuple(each) for each in grid.getTier("speaker2").entries] == [
        (float(row["start"]), float(row["end"]), row["prediction"]) for row in rows[1::2]
    ]
    assert "speaker2" in (tmp_path / "a.svg").read_text()
    (row,) = command(model.folder, file, "--turns", "--channel", "left")
    assert (row["prediction"], row["speaker"]) == ("", "") and float(row["end"]) == pytest.approx(
        len(talk) / RATE, 1e-3
    )


def test_a_recording_too_short_for_a_turn_gets_one_empty_answer(model):
    (turn,) = model.predict_turns(HUM[:8], RATE)
    assert (turn.label, turn.start, turn.end) == ("", 0, 8 / RATE) and turn.warning


def test_speakers_keep_their_names_when_few_turns_fit_in_memory(model, talk, monkeypatch):
    monkeypatch.setattr("paraling.model.turns.MOST_HELD", 6)
    assert [turn.speaker for turn in model.predict_turns(talk, RATE, num_speakers=2)] == ["speaker1", "speaker2"] * 8


def test_without_a_finder_turns_are_judged_alone_unless_the_speakers_are_counted(model, talk):
    model._speakers = SpeakerModel()
    turns = model.predict_turns(talk[: 8 * RATE], RATE)
    alone = model.predict(talk[round(turns[1].start * RATE) : round(turns[1].end * RATE)], RATE)
    assert turns[1].answer == pytest.approx(alone.answer, abs=1e-4) and not any(turn.speaker for turn in turns)
    assert [turn.speaker for turn in model.predict_turns(talk, RATE, num_speakers=2)] == ["speaker1", "speaker2"] * 8


@pytest.mark.parametrize("arguments", ["--turns --window 3", "--num-speakers 2", "--turns --num-speakers 0"])
def test_options_that_do_not_go_with_turns_are_refused(command, arguments):
    with pytest.raises(paraling.UserError, match="--turns"):
        command(OLD_MODEL, "a.wav", *arguments.split())


def test_a_stream_is_the_audio_that_is_read_whole_and_a_cut_file_is_refused(rng, tmp_path):
    soundfile.write(file := tmp_path / "a.wav", rng.uniform(-0.01, 0.01, (30 * 44100, 2)), 44100)
    blocks = list(stream_audio(file, channel=1))
    assert len(blocks) > 1
    np.testing.assert_allclose(np.concatenate(blocks), read_audio(file, channel=1), atol=1e-4)
    (cut := tmp_path / "cut.wav").write_bytes(file.read_bytes()[:100_000])
    with pytest.raises(paraling.UserError, match=r"cut\.wav: truncated"):
        list(stream_audio(cut))
