#!/usr/bin/env bash
# Times the Whisper encoder beside release 0.1.0's, CTranslate2's, or other runtimes. See docs/encoder.md.
# usage: benchmarks/encoder.sh <RAVDESS folder> <work folder> <case> [--release <0.1.0's source>] [--avx2]
# shellcheck source=path.sh
. "$(dirname "$0")/../path.sh" || exit
make_env.sh benchmarks || exit
export PYTHONPATH=$PARALING_ROOT
exec python -P -m benchmarks.encoder_speed "$@"
