"""Every group of options, for checking a whole run's options before it starts."""

from paraling.classifiers.fusion import FusionOptions
from paraling.classifiers.svm import SvmOptions
from paraling.corpus.audit import AuditOptions
from paraling.corpus.entries import ImportOptions
from paraling.corpus.folds import FoldOptions
from paraling.features.base import FrameOptions
from paraling.features.dnn_options import DnnOptions
from paraling.speakers.options import ClusterOptions, StandardizeOptions
from paraling.types import Options
from paraling_cli.importing import RepairOptions
from paraling_cli.layout import STREAM_GROUPS
from paraling_cli.options import ExportOptions, JobOptions, OutputOptions, ReportOptions, Seed

ALL_GROUPS: list[type[Options]] = [
    JobOptions,
    Seed,
    ImportOptions,
    RepairOptions,
    FoldOptions,
    AuditOptions,
    FrameOptions,
    ClusterOptions,
    DnnOptions,
    StandardizeOptions,
    SvmOptions,
    FusionOptions,
    OutputOptions,
    ReportOptions,
    ExportOptions,
    *STREAM_GROUPS,
]
