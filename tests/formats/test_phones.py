import pytest

from paraling.errors import UserError
from paraling.formats.phones import read_textgrid

LONG = """File type = "ooTextFile"
Object class = "TextGrid"

xmin = -0.5
xmax = 2
tiers? <exists>
size = 2
item []:
    item [1]:
        class = "TextTier"
        name = "peaks"
        xmin = -0.5
        xmax = 2
        points: size = 1
        points [1]:
            number = 1
            mark = "H*"
    item [2]:
        class = "IntervalTier"
        name = "phones"
        xmin = -0.5
        xmax = 2
        intervals: size = 3
        intervals [1]:
            xmin = -0.5
            xmax = 6.25e-05
            text = "ə"
        intervals [2]:
            xmin = 6.25e-05
            xmax = 1
            text = ""
        intervals [3]:
            xmin = 1
            xmax = 2
            text = "say ""3"" [4] !t"
"""
SHORT = "\n".join(line.partition("= ")[2] or "<exists>" * ("<" in line) for line in LONG.splitlines())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", [LONG, SHORT], ids=["long", "short"])
def test_a_textgrid_with_any_number_that_praat_writes(tmp_path, text, encoding):
    (path := tmp_path / "a.TextGrid").write_text(text, encoding, newline="\r\n")
    assert read_textgrid(path) == {"phones": [(-0.5, 6.25e-05, "ə"), (1, 2, 'say "3" [4] !t')]}
    path.write_text(text[: len(text) * 3 // 4], encoding)
    with pytest.raises(UserError, match="not a whole TextGrid"):
        read_textgrid(path)
