"""How each kind of target is learnt."""

from dataclasses import dataclass

from paraling.learners.criteria import Evidence
from paraling.learners.fusion import ClassFusion, Fusion, NumberFusion
from paraling.learners.ridge import Regressor, RidgeSearch
from paraling.learners.svm_search import Classifier, SvmSearch
from paraling.targets.base import Target
from paraling.targets.classes import Classes
from paraling.targets.numbers import Numbers, Ranks

AnyPredictor = Classifier | Regressor


@dataclass(frozen=True)
class Learner:
    search: type[SvmSearch] | type[RidgeSearch]
    fusion: type[Fusion]
    presumes_speakers_help: bool  # or else standardising by speaker must always earn its place

    @property
    def evidence(self) -> type[Evidence]:
        return self.search.evidence_type


REGRESSION = Learner(RidgeSearch, NumberFusion, presumes_speakers_help=False)
LEARNERS = {
    Classes: Learner(SvmSearch, ClassFusion, presumes_speakers_help=True),
    Ranks: REGRESSION,
    Numbers: REGRESSION,
}


def learner_of(target: Target) -> Learner:
    return LEARNERS[type(target)]
