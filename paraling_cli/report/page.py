"""The page itself, and what it says about the run as a whole."""

import base64
import os
import platform
from collections import Counter
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

import jinja2

from paraling.evaluation.plotting import render
from paraling.formats.markup import latex_table, markdown_table
from paraling.formats.tables import read_lines
from paraling_cli.conf import conf_text, defaults, spell
from paraling_cli.layout import Layout
from paraling_cli.options import ReportOptions
from paraling_cli.report.sections import Picture, Section
from paraling_cli.results import collect_results, percent, result_files, speaker_rows
from paraling_cli.tasks import Lineage

PACKAGES = {"paraling", "numpy", "scipy", "scikit-learn", "torch", "transformers", "opensmile", "soundfile", "soxr"}
STAGE_OF = {
    "make_folds": 1,
    "make_frame_feats": 2,
    "make_utterance_feats": 3,
    "cluster_speakers": 4,
    "train_dnn": 5,
    "compute_posteriors": 5,
    "make_fitted_feats": 6,
    "train_svm": 7,
    "fuse": 8,
}


def provenance(layout: Layout) -> dict[str, object]:
    """Options come from the records of the outputs, so they hold even if this run skipped their stages."""
    lineage = Lineage(layout.step.digests)
    for path in result_files(layout):
        lineage.check(os.path.abspath(path))
    seconds: Counter[tuple[int, str]] = Counter()
    for record in lineage.checked.values():
        seconds[STAGE_OF.get(record.step, 1), record.step] += record.seconds  # type: ignore[assignment]
    options = {name: setting.text for name, setting in (defaults() | layout.step.settings.given).items()}
    options |= {name: spell(value) for name, value in lineage.options.items()}
    installed = {each.name: each.version for each in metadata.distributions() if each.name in PACKAGES}
    return {
        "command": os.environ.get("PARALING_COMMAND", ""),
        "seed": options["seed"],
        "options": conf_text(options),
        "versions": ", ".join(
            f"{name} {version}" for name, version in [("Python", platform.python_version()), *sorted(installed.items())]
        ),
        "machine": f"{platform.system()} on {platform.machine()}",
        "times": [
            ["Step", "Stage", "Seconds, summed over jobs"],
            *([step, stage, f"{total:.0f}"] for (stage, step), total in sorted(seconds.items())),
        ],
    }


def write_report(layout: Layout, out: Path) -> None:
    (folder := out / "report").mkdir()
    results = collect_results(layout)
    sections = [Section(layout, target, results) for target in layout.targets]
    for section in sections:
        for name, rows in {"systems": section.systems, "recalls": section.recalls}.items():
            (folder / f"{section.target}-{name}.tex").write_text(latex_table(rows), encoding="utf-8")
            (folder / f"{section.target}-{name}.md").write_text(markdown_table(rows), encoding="utf-8")

    def publish(pictures: Iterable[Picture], target: str) -> Iterable[dict[str, object]]:
        for picture in pictures:
            (folder / f"{target}-{picture.name}.pdf").write_bytes(render(picture.figure, "pdf"))
            svg = base64.b64encode(render(picture.figure, "svg")).decode()
            yield {"caption": picture.caption, "svg": svg, "wide": picture.figure.get_figwidth() > 6}

    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters |= {"percent": percent, "publish": publish}
    data = layout.step.args.data
    page = environment.get_template("report.html").render(
        sections=sections,
        clips=layout.step.settings[ReportOptions].report_clips,
        found_speakers=[["Fold", "Speakers", "Found", "Adjusted Rand index"], *speaker_rows(layout)[1:]],
        audit=(data / "audit.txt").read_text(encoding="utf-8"),
        caveats=read_lines(data / "caveats.txt"),
        run=provenance(layout),
    )
    (out / "report.html").write_text(page, encoding="utf-8")
