#!/usr/bin/env python3
"""Write <exp>/report.html, one file that opens offline, and its tables and figures to <exp>/report/."""

from functools import partial
from pathlib import Path

from paraling.speakers.options import StandardizeOptions
from paraling_cli.layout import STREAM_GROUPS, Layout
from paraling_cli.options import ReportOptions, Scope
from paraling_cli.results import result_files
from paraling_cli.step import Step, run_step
from paraling_cli.tasks import Task


def make(layout: Layout, out: Path) -> None:
    from paraling_cli.report.page import write_report

    write_report(layout, out)


def main(step: Step) -> None:
    layout = Layout(step)
    inputs = [*result_files(layout), step.args.data / "audit.txt"]
    options = [step.settings[Scope], step.settings[ReportOptions]]
    step.run("report", [Task(layout.exp, "report", partial(make, layout), inputs, options)], here=True)
    step.say(f"  {(layout.exp / 'report.html').absolute()}")


if __name__ == "__main__":
    run_step(main, __doc__, "data feats exp", [ReportOptions, *STREAM_GROUPS, StandardizeOptions])
