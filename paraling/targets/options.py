"""What the user asks of decisions: which class is the condition, a sensitivity, a prevalence, an interval."""

import re
from collections.abc import Iterable
from typing import Annotated, Literal

from msgspec import Meta

from paraling.errors import UserError, some_of
from paraling.formats.cells import column_key
from paraling.settings import Names
from paraling.targets.base import Target
from paraling.types import Options

Coverage = Annotated[float, Meta(ge=0.5, le=0.99)]
Rate = Annotated[float, Meta(gt=0, lt=1)]
NEGATIVE = re.compile(
    r"0|f(alse)?|no?|neg(ative)?|absent|none|normal|typical|hc|ctr?l|(healthy_?)?controls?|healthy|(no|not|non)_.+|non.{3,}"
)
POSITIVE = re.compile(r"1|true|y(es)?|pos(itive)?|present|patients?|cases?")


class DecisionOptions(Options, frozen=True):
    positive_class: Names
    sensitivity: Rate | Literal["balanced"]
    prevalence: Rate | Literal["none"]
    interval_coverage: Coverage


def positive_place(target: Target, options: DecisionOptions) -> int:
    """That of the class which sensitivity is about; −1 if there are not two, or if nothing says which it is."""
    if not target.is_binary:
        return -1
    given = [name in options.positive_class for name in target.names]
    positive, negative = (
        [bool(each.fullmatch(column_key(name))) for name in target.names] for each in (POSITIVE, NEGATIVE)
    )
    for marks in given, positive, negative[::-1]:
        if sum(marks) == 1:
            return marks.index(True)
    return -1


def check_decisions(targets: Iterable[Target], options: DecisionOptions) -> None:
    binary = [target for target in targets if target.is_binary]
    if unknown := set(options.positive_class).difference(*(target.names for target in binary)):
        raise UserError(f"--positive-class: no target of two classes has {some_of(sorted(unknown))}.")
    if (options.sensitivity, options.prevalence) != ("balanced", "none"):
        if not binary:
            raise UserError("--sensitivity and --prevalence need a target of two classes.")
        for target in (target for target in binary if positive_place(target, options) < 0):
            raise UserError(f"Which of {' and '.join(target.names)} is the condition? Name it with --positive-class.")
