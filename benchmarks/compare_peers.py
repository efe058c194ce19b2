"""Time paraling and each peer in turn, on the same input and cores, check that they agree, and print the ratio."""

import argparse
import os
from pathlib import Path

import torch
from threadpoolctl import threadpool_limits

from benchmarks import experiments, kernels
from benchmarks.harness import TABLE_HEAD, Bench

ONE_CORE = (kernels.frames, kernels.choosing_c, kernels.boaw, kernels.fisher, kernels.encoder, kernels.arithmetic)
CASES = {
    case.__name__: case
    for case in (*ONE_CORE, experiments.fast_experiment, experiments.regression, experiments.posterior_thresholding)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="RAVDESS")
    parser.add_argument("work", type=Path, help="a folder for inputs, outputs and the peers' environment")
    parser.add_argument("cases", nargs="*", default=list(CASES), help=f"any of {', '.join(CASES)}")
    args = parser.parse_args()
    if unknown := set(args.cases) - CASES.keys():
        parser.error(f"there is no case {min(unknown)}")
    bench, cores = Bench(args.corpus.absolute(), args.work.absolute()), os.sched_getaffinity(0)
    _ = bench.prepared
    os.environ["OMP_NUM_THREADS"] = "1"  # for ONNX Runtime
    torch.set_num_threads(1)
    print(TABLE_HEAD)
    for case in map(CASES.__getitem__, args.cases):
        os.sched_setaffinity(0, [max(cores)] if case in ONE_CORE else cores)
        with threadpool_limits(1):
            for row in case(bench):
                print(row, flush=True)


if __name__ == "__main__":
    main()
