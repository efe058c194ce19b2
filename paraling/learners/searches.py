"""The learner for each kind of target."""

from paraling.learners.ridge import Regressor, RidgeSearch
from paraling.learners.svm_search import Classifier, SvmSearch
from paraling.targets.base import Target
from paraling.targets.classes import Classes
from paraling.targets.numbers import Numbers, Ranks

AnyPredictor = Classifier | Regressor
SEARCHES: dict[type[Target], type[SvmSearch | RidgeSearch]] = {
    Classes: SvmSearch,
    Ranks: RidgeSearch,
    Numbers: RidgeSearch,
}
