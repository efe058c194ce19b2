"""What `learners` does with the vector of one utterance that is judged alone, as operators on doubles."""

from typing import Any

import numpy as np

from paraling.learners.fusion import ClassFusion, Fusion
from paraling.learners.ridge import STEEPNESS, Regressor
from paraling.learners.scale import Scale
from paraling.learners.searches import AnyPredictor
from paraling.learners.svm_search import Classifier
from paraling.learners.system import System
from paraling.model.classifier import StreamClassifier
from paraling.networks.graph import DOUBLE, Graph


class Doubles:
    """A graph whose numbers and arrays become float64."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    def __call__(self, operator: str, *operands: Any) -> str:
        return self.graph(operator, *(each if isinstance(each, str) else np.asarray(each, float) for each in operands))

    def clip(self, values: str, low: float, high: float) -> str:
        return self("Min", self("Max", values, low), high)

    def first(self, values: str) -> str:
        return self.graph("Slice", values, [0], [1])


def _class_scores(op: Doubles, decisions: str, svms: Classifier) -> str:
    problems = svms.problems
    if (problems != 0).all():
        return op("MatMul", decisions, np.maximum(problems, 0) if len(problems) > 1 else problems)
    margins = op.graph("Concat", *(op("Mul", decisions, side * svms.sharpness) for side in (-1, 1)), axis=1)
    softplus = op("Add", op("Max", margins, 0), op("Log", op("Add", op("Exp", op("Neg", op("Abs", margins))), 1)))
    return op("Neg", op("MatMul", softplus, np.vstack([problems > 0, problems < 0])))


def _posteriors(op: Doubles, svms: Classifier, vector: str) -> str:
    decisions = op("Add", op("MatMul", svms.mixing, op("MatMul", svms.basis, vector)), svms.intercepts)
    logits = op("Add", op("Mul", _class_scores(op, decisions, svms), svms.calibration.slope), svms.calibration.bias)
    return op.graph("ReduceMean", op("Softmax", logits), [0], keepdims=0)


def _on_scale(op: Doubles, scale: Scale, raw: str) -> str:
    """The estimate, and the two ends of its interval."""
    estimate = op.clip(op("Add", op("Mul", raw, scale.slope), scale.offset), *scale.seen)
    (near, far), (first, last) = scale.places, scale.widths
    way = op.clip(op("Div", op("Sub", estimate, near), far - near), 0, 1) if far > near else None
    width = op("Add", op("Mul", way, last - first), first) if way else last
    return op.clip(op("Add", estimate, op("Mul", width, [0, -1, 1])), *scale.ends)


def _estimates(op: Doubles, ridge: Regressor, vector: str) -> str:
    steps, outputs = ridge.steps, op("Add", op("MatMul", vector, ridge.weights), ridge.offsets)
    lines = op("Add", outputs, np.r_[0, steps.shares])
    probabilities = op("Div", op("Add", op("Tanh", op("Mul", op("Sub", lines, 0.5), STEEPNESS / 2)), 1), 2)
    bent = op("MatMul", op("Sub", probabilities, lines), np.r_[0, steps.bend * steps.heights])
    return _on_scale(op, ridge.scale, op("Add", op.first(outputs), bent))


def _predictor_answer(op: Doubles, predictor: AnyPredictor, vector: str) -> str:
    return _estimates(op, predictor, vector) if isinstance(predictor, Regressor) else _posteriors(op, predictor, vector)


def _system_answer(op: Doubles, system: System, vector: str) -> str:
    """As `System.judge` without voices."""
    standardizer = system.standardizer
    scaled = op("Mul", op("Sub", vector, standardizer.mean), standardizer.scale)
    scaled = op.clip(scaled, -standardizer.clip, standardizer.clip)
    if_clean = _predictor_answer(op, system.alone, scaled)
    if not (robust := system.robust):
        return if_clean
    degraded = op.graph("Gather", _posteriors(op, robust.gate, scaled), 1)
    return op(
        "Add", if_clean, op("Mul", degraded, op("Sub", _predictor_answer(op, robust.predictor, scaled), if_clean))
    )


def stream_answer(graph: Graph, classifier: StreamClassifier, vector: str) -> str:
    (system,) = classifier.systems.values()
    return _system_answer(Doubles(graph), system, graph("Cast", vector, to=DOUBLE))


def fused_answer(graph: Graph, fusion: Fusion, answers: list[str]) -> str:
    """`answers` are those of the streams that have a weight."""
    op, stacked = Doubles(graph), graph("Concat", *(graph("Unsqueeze", each, [0]) for each in answers), axis=0)
    mean = op("MatMul", fusion.weights[fusion.weights > 0], stacked)
    if isinstance(fusion, ClassFusion):
        return op("Softmax", op("Mul", op("Log", op("Max", mean, 1e-300)), fusion.power))
    return _on_scale(op, fusion.scale, op.first(mean))
