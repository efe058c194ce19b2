from scipy.io import arff

from paraling.formats.markup import arff_predictions, latex_table, markdown_table
from paraling.formats.tables import write_csv

ROWS = [["Class", "n"], ["50%_a", 1], [r"\input{x}&<b>|", 2]]


def test_latex_and_markdown_keep_text_as_text():
    assert latex_table(ROWS).splitlines()[4:6] == [
        r"50\%\_a & 1 \\",
        r"\textbackslash{}input\{x\}\&\textless{}b\textgreater{}\textbar{} & 2 \\",
    ]
    assert markdown_table(ROWS).splitlines()[2:] == [r"| 50%\_a | 1 |", r"| \\input{x}\&\<b\>\| | 2 |"]


def test_a_formula_stays_text_and_a_number_a_number(tmp_path):
    write_csv(tmp_path / "a.csv", [["=1+1", "@x", "-1", "-1+A1", "+", -2.5]])
    assert (tmp_path / "a.csv").read_text() == "'=1+1,'@x,-1,'-1+A1,'+,-2.5\n"


def test_scipy_reads_the_arff(tmp_path):
    text = arff_predictions([["a.wav", "No Food", "0.25", "0.75"]], *[["Apple", "No Food"]] * 2)
    (tmp_path / "a.arff").write_text(text.replace("name string", "name {'a.wav'}"))  # SciPy has no string type
    rows, meta = arff.loadarff(tmp_path / "a.arff")
    assert meta.names() == ["name", "class", "score_Apple", "score_No Food"]
    assert rows.tolist() == [(b"a.wav", b"No Food", 0.25, 0.75)]
