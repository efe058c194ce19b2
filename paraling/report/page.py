"""The page itself, and what it says about the run as a whole."""

import base64
import platform
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import jinja2

from paraling.conf import conf_text
from paraling.evaluation.display import TITLES, span, with_unit
from paraling.formats.markup import Rows, latex_table, markdown_table
from paraling.report.plotting import render, styled
from paraling.report.sections import Section
from paraling.report.views import Picture

PACKAGES = {
    "paraling",
    "numpy",
    "scipy",
    "scikit-learn",
    "torch",
    "transformers",
    "onnxruntime",
    "opensmile",
    "soundfile",
    "soxr",
}


@dataclass(frozen=True)
class Run:
    """What the page says about the run as a whole."""

    command: str  # that repeats it from nothing; empty if that is not known
    options: dict[str, str]
    seconds: dict[tuple[int, str], float]  # by stage and step
    found_speakers: Rows
    audit: str
    caveats: list[str]
    clips: int  # how many recordings of errors the page holds

    @property
    def conf(self) -> str:
        return conf_text(self.options)

    @property
    def versions(self) -> str:
        installed = {each.name: each.version for each in metadata.distributions() if each.name in PACKAGES}
        named = [("Python", platform.python_version()), *sorted(installed.items())]
        return ", ".join(f"{name} {version}" for name, version in named)

    @property
    def machine(self) -> str:
        return f"{platform.system()} on {platform.machine()}"

    @property
    def times(self) -> Rows:
        rows = ([step, stage, f"{total:.0f}"] for (stage, step), total in sorted(self.seconds.items()))
        return [["Step", "Stage", "Seconds, summed over jobs"], *rows]


@styled()
def write_report(sections: list[Section], run: Run, out: Path) -> None:
    (folder := out / "report").mkdir()
    for section in sections:
        tables = {"systems": section.systems, "measures": section.headline.measure_rows, "recalls": section.recalls}
        tables |= {"held-out": section.held_out, "degraded": section.degraded}
        for name, rows in (each for each in tables.items() if each[1]):
            (folder / f"{section.target}-{name}.tex").write_text(latex_table(rows), encoding="utf-8")
            (folder / f"{section.target}-{name}.md").write_text(markdown_table(rows), encoding="utf-8")

    def publish(pictures: Iterable[Picture], target: str) -> Iterable[dict[str, object]]:
        for picture in pictures:
            (folder / f"{target}-{picture.name}.pdf").write_bytes(render(picture.figure, "pdf"))
            svg = base64.b64encode(render(picture.figure, "svg")).decode()
            yield {"caption": picture.caption, "svg": svg, "wide": picture.figure.get_figwidth() > 6}

    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters |= {"publish": publish}
    environment.globals |= {"titles": TITLES, "span": span, "with_unit": with_unit}
    page = environment.get_template("page.html").render(
        sections=sections,
        clips=run.clips,
        found_speakers=[["Fold", "Speakers", "Found", "Adjusted Rand index"], *run.found_speakers[1:]],
        audit=run.audit,
        caveats=run.caveats,
        run=run,
    )
    (out / "report.html").write_text(page, encoding="utf-8")
