# shellcheck shell=bash
# Source this to put the steps, utilities and their Python on PATH. The first use makes the environment.
PARALING_ROOT=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]:-$0}")" && pwd)
export PARALING_ROOT
export PARALING_ENV=${PARALING_ENV:-$PARALING_ROOT/.venv}
export PYTHONUTF8=1
export PATH=$PARALING_ROOT/steps:$PARALING_ROOT/utils:$PARALING_ROOT/local:$PARALING_ENV/bin:$PATH
make_env.sh
