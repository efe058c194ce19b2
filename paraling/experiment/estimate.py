"""A rough forecast of a run's time, from what each part takes on one core of a recent laptop-class CPU."""

from pathlib import Path

from paraling.engine.jobs import JobOptions
from paraling.experiment.layout import Experiment
from paraling.frames.registry import FRAMES
from paraling.networks.dnn_options import DnnOptions
from paraling.streams.base import Places

START_UP, DNN_STEP, DNN_PASS_OVER_AN_HOUR, SVM_AN_UTTERANCE = 20, 0.005, 1.0, 0.004  # seconds
NEWBOB_EPOCHS, FRAMES_AN_HOUR = 25, 360_000


def minutes_to_run(experiment: Experiment, hours: float, utterances: int, folds: int) -> float:
    streams, dnn = experiment.streams.values(), experiment.settings[DnnOptions]
    once = hours * sum(FRAMES[kind].cost for kind in experiment.needed_frames())
    once += hours * sum(extractor.cost for stream in streams for extractor in stream.extractors().values())
    once *= 1 + len(experiment.copies)
    poolings = [pooling for stream in streams for pooling in stream.poolings(Places(Path(), Path(), Path()))]
    a_target = SVM_AN_UTTERANCE * utterances * sum(1 + len(stream.sizes()) for stream in streams)
    an_epoch = hours * FRAMES_AN_HOUR / 2 / dnn.dnn_batch_size
    steps = (
        min(dnn.dnn_steps, dnn.dnn_passes * an_epoch) if dnn.dnn_schedule == "one-cycle" else NEWBOB_EPOCHS * an_epoch
    )
    a_network = steps * DNN_STEP + hours * DNN_PASS_OVER_AN_HOUR
    a_target += a_network * sum(2 * ensemble.pairs for stream in streams for ensemble in stream.ensembles())
    a_fold = hours * sum(each.stream.cost(each.size) for each in poolings) + a_target * len(experiment.targets)
    return (START_UP + (once + a_fold * folds) / experiment.settings[JobOptions].jobs) / 60
