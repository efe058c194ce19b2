"""For features that each already speak for one class: their sum for each class, calibrated.

An SVM would have to learn those leanings again from the same labels, and does so less well.
"""

import numpy as np

from paraling.corpus.data_dir import TrainingSet
from paraling.learners.calibration import calibrate
from paraling.learners.criteria import ClassEvidence
from paraling.learners.selection import Trial
from paraling.learners.svm import SvmOptions
from paraling.learners.svm_search import Classifier
from paraling.types import Bools, Floats

NO_C = 0.0


class Tally:
    """It is called as a `Search` is, and has nothing to search for."""

    evidence_type = ClassEvidence
    presumes_speakers_help = True

    def __init__(
        self,
        vectors: Floats,
        train: TrainingSet,
        held_out: list[Bools],
        options: SvmOptions,
        seed: int,
        as_tested: Floats | None = None,
        leanings: Floats | None = None,
    ) -> None:
        assert leanings is not None
        self.scored, self.leanings = np.any(held_out, axis=0), leanings
        self.evidence = evidence = ClassEvidence(train.labels[self.scored], train.speakers[self.scored])
        scores = (vectors if as_tested is None else as_tested)[self.scored] @ leanings
        self.calibration = calibrate(scores[None], evidence)
        self.best = Trial(NO_C, answers := self.calibration(scores), evidence.merit(answers))
        self.trials: dict[float, Trial] = {}

    def predictor(self) -> Classifier:
        identity = np.eye(classes := self.leanings.shape[1], dtype=np.float32)
        one_against_rest = (2 * identity - 1).astype(np.int64)
        basis = self.leanings.T.astype(np.float32)
        return Classifier(basis, identity[None], np.zeros((1, classes)), one_against_rest, 1, self.calibration)
