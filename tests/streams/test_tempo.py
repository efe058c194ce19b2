import numpy as np
import pytest
from praatio import textgrid

from paraling.errors import UserError
from paraling.formats.audio import AudioSource
from paraling.formats.phones import Phone, ctm_lines
from paraling.frames.base import Clip
from paraling.settings import options_of
from paraling.streams.tempo.marks import Evidence, mark_phones
from paraling.streams.tempo.measures import tempo_features
from paraling.streams.tempo.recognizer import viterbi
from paraling.streams.tempo.stream import Tempo, TempoOptions

# Four phones in 1 to 5 s, with a closure too short for a pause, a silence that touches a filled pause, and another.
MARKS = [
    (0, 1, "sil"),
    (1, 1.2, "a"),
    (1.25, 1.5, "t"),
    (1.5, 2, "sp"),
    (2, 2.6, "<fp>"),
    (2.6, 3, "o"),
    (4, 5, "n"),
    (5, 6, "SIL"),
]
WORKED = [
    5 / 4,
    4 / 1.9,
    2 / 5,
    1 / 5,
    2 / 5,
    1.5 / 4,
    0.6 / 4,
    2.1 / 4,
    2 / 4,
    1 / 4,
    2 / 4,
    0.75,
    0.6,
    1.05,
]


def features(path, clip, **values):
    return Tempo(options_of(TempoOptions, tempo_phones=path, **values)).extract(clip)["feats"]


def test_a_worked_example_from_a_ctm_and_its_subsets(tmp_path):
    (path := tmp_path / "a.ctm").write_text(";; comment\n" + ctm_lines("u", MARKS[::-1]))
    clip = Clip("u", AudioSource("x.wav"))
    np.testing.assert_allclose(features(path, clip), WORKED)
    np.testing.assert_allclose(features(path, clip, tempo_features="filled rates"), WORKED[:2] + WORKED[3::3])
    with pytest.raises(UserError, match="no phones"):
        features(path, Clip("other", AudioSource("x.wav")))


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_textgrids_with_a_filler_in_the_words_and_a_segment(tmp_path, form, encoding):
    phones = [mark for mark in MARKS if mark[2] != "<fp>"] + [(2, 2.3, "ɛː"), (2.3, 2.6, "m"), (7, 8, "z")]
    grid = textgrid.Textgrid()
    grid.addTier(textgrid.IntervalTier("Words", [(2, 2.6, "Ähm")], 0, 8))
    grid.addTier(textgrid.IntervalTier("Phones", sorted(phones), 0, 8))
    grid.save(str(path := tmp_path / "talk.TextGrid"), form, includeBlankSpaces=True)
    path.write_text(path.read_text("utf-8"), encoding)
    np.testing.assert_allclose(features(tmp_path, Clip("u", AudioSource("audio/talk.wav", 0.5, 6.5))), WORKED)


def test_no_pauses_and_no_speech():
    assert tempo_features([Phone(0, 0.5, "a")], 0.1).tolist() == [2, 2] + [0] * 12
    assert tempo_features([Phone(0, 1, "sil")], 0.1).tolist() == [0] * 14


@pytest.mark.parametrize(
    ("spelling", "step", "fillers"),
    [("A..H|", 0.1, 1), (".....", 0.1, 1), ("SLO.|", 0.1, 0), ("A..H|", 0.6, 0)],
)
def test_a_filled_pause_is_steady_and_no_word(spelling, step, fillers):
    letters = "T.E.S.T.|." + "." * 15 + spelling[:4] + "." * 20 + spelling[4] + "." * 15 + "T.E.S.T.|."
    lengths = [10, 15, 25, 15, 10]
    level = np.repeat([60.0, 0, 60, 0, 60], lengths)
    labels = [
        phone.label
        for phone in mark_phones(Evidence(letters, np.repeat([0.6, 0, step, 0, 0.6], lengths), level, level))
    ]
    assert (labels.count("<fp>"), labels.count("sil")) == (fillers, 2)


@pytest.mark.parametrize("seed", range(8))
def test_viterbi_finds_the_best_of_all_paths(seed):
    rng = np.random.default_rng(seed)
    scores, transitions = rng.normal(size=(11, 3)), rng.normal(size=(3, 3))

    def paths(start):
        for end in range(start + 3, 12):
            for phone in range(3):
                yield from ([(start, end, phone), *rest] for rest in ([[]] if end == 11 else paths(end)))

    def total(path):
        return sum(scores[a:b, p].sum() for a, b, p in path) + sum(
            transitions[path[i][2], path[i + 1][2]] for i in range(len(path) - 1)
        )

    assert total(viterbi(scores, transitions)) == pytest.approx(max(map(total, paths(0))))
