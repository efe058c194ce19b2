"""The learner for each kind of target."""

from paraling.learners.ridge import Regressor, RidgeSearch
from paraling.learners.svm_search import Classifier, SvmSearch
from paraling.learners.tally import Tally
from paraling.targets.base import Target
from paraling.targets.classes import Classes
from paraling.targets.numbers import Numbers, Ranks

AnyPredictor = Classifier | Regressor
AnySearch = SvmSearch | RidgeSearch | Tally
SEARCHES: dict[type[Target], type[AnySearch]] = {Classes: SvmSearch, Ranks: RidgeSearch, Numbers: RidgeSearch}
TALLIES = SEARCHES | {Classes: Tally}  # for a stream whose leanings need no learning
