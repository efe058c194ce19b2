"""Tables for papers and challenges, in which the user's text stays text."""

import re
from collections.abc import Sequence

Rows = Sequence[Sequence[object]]
LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "–": "--"}
)


def latex_table(rows: Rows) -> str:
    """The first row is the header. It needs the booktabs package."""
    head, *body = (" & ".join(str(cell).translate(LATEX) for cell in row) + r" \\" for row in rows)
    start = rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}"
    return "\n".join([start, r"\toprule", head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}", ""])


def markdown_table(rows: Rows) -> str:
    def escape(cell: object) -> str:
        return re.sub(r"([\\`*_\[\]<>|&~$!#@:])", r"\\\1", str(cell))

    head, *body = ("| " + " | ".join(map(escape, row)) + " |" for row in rows)
    return "\n".join([head, "|---" + "|--:" * (len(rows[0]) - 1) + "|", *body, ""])


def arff_predictions(rows: Rows, classes: Sequence[str], scored: Sequence[str]) -> str:
    """Each row is a name, a class or, if there are none, a number, and a score for each class that is `scored`."""

    def quote(text: object) -> str:
        return "'" + re.sub(r"([\\'%])", r"\\\1", str(text)) + "'"

    kind, spell = (f"{{{','.join(map(quote, classes))}}}", quote) if classes else ("numeric", str)
    lines = ["@relation predictions", "@attribute name string", f"@attribute class {kind}"]
    lines += [*(f"@attribute {quote(f'score_{name}')} numeric" for name in scored), "@data"]
    return "\n".join([*lines, *(",".join([quote(row[0]), spell(row[1]), *map(str, row[2:])]) for row in rows), ""])
