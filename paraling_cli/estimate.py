"""A rough forecast of a run's time, from what each part takes on one core of a recent laptop-class CPU."""

from paraling.features.base import Extractor, FittedStream
from paraling.features.dnn_options import DnnOptions, EnsembleOptions
from paraling.features.registry import FRAMES
from paraling_cli.layout import chosen_streams, needed_frames, uses_dnn
from paraling_cli.options import JobOptions, Scope, Settings

START_UP, DNN_STEP, DNN_PASS_OVER_AN_HOUR, SVM_AN_UTTERANCE = 20, 0.005, 1.0, 0.004  # seconds
NEWBOB_EPOCHS, FRAMES_AN_HOUR = 25, 360_000


def minutes_to_run(settings: Settings, hours: float, utterances: int, folds: int) -> float:
    streams, dnn = chosen_streams(settings).values(), settings[DnnOptions]
    once = hours * sum(FRAMES[kind].cost for kind in needed_frames(settings))
    once += hours * sum(stream.cost for stream in streams if isinstance(stream, Extractor))
    sized = [(stream, size) for stream in streams if isinstance(stream, FittedStream) for size in stream.sizes()]
    a_target = SVM_AN_UTTERANCE * utterances * (len(streams) + len(sized))
    if any(map(uses_dnn, streams)):
        in_epochs = NEWBOB_EPOCHS * hours * FRAMES_AN_HOUR / 2 / dnn.dnn_batch_size
        steps = dnn.dnn_steps if dnn.dnn_schedule == "one-cycle" else in_epochs
        a_target += 2 * settings[EnsembleOptions].pairs * (steps * DNN_STEP + hours * DNN_PASS_OVER_AN_HOUR)
    a_fold = hours * sum(stream.cost(size) for stream, size in sized) + a_target * len(settings[Scope].targets)
    return (START_UP + (once + a_fold * folds) / settings[JobOptions].jobs) / 60
