"""Two experiments' answers on the same test utterances, side by side."""

import numpy as np

from paraling.errors import UserError
from paraling.evaluation.display import TITLES, signed, written
from paraling.evaluation.predictions import Predictions
from paraling.evaluation.uncertainty import FEWEST_SPEAKERS


def comparison(first: Predictions, second: Predictions) -> list[str]:
    """Whether they differ in their headline measure, with speakers as the unit."""
    first, second = (each.of(sorted(each.utterances)) for each in (first, second))
    tested = (
        (type(each), *each.utterances, *each.speakers, *each.target.decode(each.truth)) for each in (first, second)
    )
    if len(set(tested)) > 1:
        raise UserError(
            "The experiments differ in their test utterances, speakers or labels, so they cannot be paired."
        )
    speakers, metric = first.labelled_speakers, first.target.metric
    if speakers < 2 or np.isnan((lead := first.lead_over(second)).p):
        raise UserError(f"A test over speakers needs more than {speakers} labelled test speaker(s).")
    scores = written(metric, first.score), written(metric, second.score)
    lines = [
        f"{TITLES[metric]} {' against '.join(scores)}, on {speakers} speakers",
        f"difference {signed(metric, lead.value)} ± {written(metric, lead.margin)} (95%), p = {lead.p:.4f}",
    ]
    if speakers < FEWEST_SPEAKERS:
        lines.append("With so few speakers, only a large difference can show.")
    return lines
