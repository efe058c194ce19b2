#!/usr/bin/env bash
# Times each step on a corpus that it makes from RAVDESS. See docs/speed.md.
# usage: benchmarks/scale.sh <RAVDESS folder> <work folder> <shape> [options of run.sh]
# shellcheck source=path.sh
. "$(dirname "$0")/../path.sh" || exit
make_env.sh dev || exit
exec python -m benchmarks.scale "$@"
