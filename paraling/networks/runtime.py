"""ONNX Runtime, on the processor and without its telemetry."""

import os
from pathlib import Path
from typing import Any

from paraling.engine.jobs import JobOptions


def _default_threads() -> int:
    """As torch has it: OMP_NUM_THREADS, which is 1 in a job, or else one for each core."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return int(limit) if limit.isdecimal() else JobOptions(nj="all", cmd="").jobs


def open_session(model: Path | bytes, threads: int = 0) -> Any:
    # Its official builds report to Microsoft, unless this is set before they load (see Privacy.md in the package).
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or _default_threads()
    options.add_session_config_entry("session.force_spinning_stop", "1")  # threads rest between calls
    options.enable_mem_pattern = False  # it would keep a plan for each length of audio
    options.log_severity_level = 3  # errors
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
