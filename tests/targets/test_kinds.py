import numpy as np
import pytest

from paraling.corpus.labels import TargetOptions, read_labels
from paraling.errors import UserError
from paraling.evaluation.agreement import raters_agreement
from paraling.settings import options_of
from paraling.targets.kinds import Kind, marks_of


@pytest.mark.parametrize(
    ("labels", "kind"),
    [
        ("a b", "class"),
        ("1 2.0 10", "class"),
        ("1 2,5 NA", "continuous"),
        ("1e-2 3", "continuous"),
        ("a b 0.5", "class"),
    ],
)
def test_unmarked_text_and_whole_numbers_are_classes(labels, kind):
    assert Kind.of("", labels.split()).name == kind


def test_numbers_are_read_as_a_spreadsheet_shows_them():
    cells = {"1,200.5": "1200.5", "1.200,5": "1200.5", "1 200": "1200", "1,200,000": "1200000", "85,5 %": "85.5"}
    cells |= {"1.200": "1.2", "\u22122": "-2", "N/A": "?", "1,20.5": None, "inf": None}
    assert {cell: Kind("continuous").clean(cell) for cell in cells} == cells


def test_bad_marks_are_refused():
    for specs in ["a:number"], ["a", "a:class"]:
        with pytest.raises(UserError, match="--targets"):
            marks_of(specs)


def test_whole_numbers_sort_by_value_unless_a_fold_states_no_kind(tmp_path):
    labels = ["10", "2", "-1", "3"]
    assert Kind("class").target(labels).names == Kind("ordinal").target(labels).names == ["-1", "2", "3", "10"]
    assert Kind.load(tmp_path / "absent").target(labels).names == ["-1", "10", "2", "3"]


def test_a_rank_is_the_nearest_that_training_had_even_where_the_test_set_has_more():
    trained, tested = (Kind("ordinal").target(labels) for labels in ("124", "01234"))
    answers = tested.adopt(trained.settle(np.array([[1.4, 0.2, 1.9], [1.6, -3, 7]])), trained)
    assert tested.decode(tested.choose(answers)) == ["2", "4"] and tested.details(answers) == [[2, 2], [1, 4]]


def rated(rows, mark="", **options):
    columns = {
        f"utt2rater_{n}": dict(zip("uvw", cells, strict=True))
        for n, cells in enumerate(zip(*map(str.split, rows), strict=True))
    }
    tables = columns | {"utt2spk": dict(zip("uvw", "abc", strict=True))}
    return read_labels(tables, {"x": mark}, options_of(TargetOptions, raters="Rater*", **options))["x"]


@pytest.mark.parametrize(
    ("rows", "mark", "options", "wanted"),
    [
        (["1 2 6", "2 ? 3", "NA ? ?"], "", {}, "3 2.5 ?"),
        (["1 2 6", "2 ? 3", "4 4 1"], "", {"combine_raters": "median"}, "2 2.5 4"),
        (["1 2 10", "2 ? 3", "4 4 1"], "ordinal", {}, "2 2 4"),
        (["low high mid", "high ? Low", "mid mid low"], "ordinal", {"rank_order": "low mid high"}, "mid low mid"),
        (["sad Sad glad", "sad ? glad", "glad NA ?"], "", {}, "sad ? glad"),
    ],
)
def test_raters_make_one_target(rows, mark, options, wanted):
    assert list(rated(rows, mark, **options).table.values()) == wanted.split()


def test_classes_have_no_mean():
    with pytest.raises(UserError, match="Try vote"):
        rated(["a b", "a a", "b b"], combine_raters="mean")


def test_the_ceiling_is_each_rater_against_the_others():
    labels = rated(["1 2 6", "2 ? 3", "9 7 8"])
    own, others = [1, 2, 6, 2, 3, 9, 7, 8], [4, 3.5, 1.5, 3, 2, 7.5, 8.5, 8]
    found = raters_agreement(labels, dict(zip("uvw", "abc", strict=True)), "uvw")
    assert found.score.value == pytest.approx(np.corrcoef(own, others)[0, 1])
