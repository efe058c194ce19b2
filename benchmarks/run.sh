#!/usr/bin/env bash
# Times paraling and each peer in turn, on RAVDESS. See docs/speed.md.
# usage: benchmarks/run.sh <RAVDESS folder> <work folder> [case]...
# shellcheck source=path.sh
. "$(dirname "$0")/../path.sh" || exit
exec python -m benchmarks.compare_peers "$@"
