#!/usr/bin/env bash
# Runs the tests, making the environment first if need be. Arguments go to pytest.
# Tests on real speech run if PARALING_CORPORA names a folder with ravdess/, emodb/, als/ and hesitations/.
# shellcheck source=path.sh
. "$(dirname "$0")/../path.sh" && make_env.sh dev && cd "$PARALING_ROOT" || exit
unset PYTHONDONTWRITEBYTECODE # the tests start thousands of interpreters
workers=$(($(getconf _NPROCESSORS_ONLN) + 1)) # one more than the cores, as some tests only wait
OMP_NUM_THREADS=1 exec python -m pytest --numprocesses $workers --maxprocesses 4 --dist loadfile --no-loadscope-reorder "$@"
