"""Two experiments' answers on the same test utterances, side by side."""

from paraling.errors import UserError
from paraling.evaluation.results import percent
from paraling.evaluation.scores import Predictions
from paraling.evaluation.uncertainty import FEWEST_SPEAKERS, paired_test


def comparison(first: Predictions, second: Predictions) -> list[str]:
    """Whether they differ in UAR, with speakers as the unit."""
    first, second = (each.of(sorted(each.utterances)) for each in (first, second))
    if len({(*each.utterances, *each.speakers, *each.classes, *each.truth) for each in (first, second)}) > 1:
        raise UserError(
            "The experiments differ in their test utterances, speakers or labels, so they cannot be paired."
        )
    speakers = first.labelled_speakers
    if speakers < 2:
        raise UserError("A test over speakers needs two labelled test speakers or more.")
    difference, margin, p = paired_test(first, second)
    lines = [
        f"UAR {percent(first.uar)} against {percent(second.uar)}, on {speakers} speakers",
        f"difference {100 * difference:+.2f} ± {percent(margin)} (95%), p = {p:.4f}",
    ]
    if speakers < FEWEST_SPEAKERS:
        lines.append("With so few speakers, only a large difference can show.")
    return lines
