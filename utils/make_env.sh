#!/usr/bin/env bash
# Makes the virtual environment $PARALING_ENV, unless it is current. path.sh calls this.
# usage: make_env.sh [extra]...      where an extra is a group of optional packages in pyproject.toml
set -euo pipefail

if [[ ! -f $PARALING_ROOT/pyproject.toml ]]; then exit; fi # installed from a wheel

# An editable install names its checkout, so a moved checkout needs a new one.
wanted="$PARALING_ROOT $(cksum <"$PARALING_ROOT/pyproject.toml")"

for extra in all "$@"; do
  marker=$PARALING_ENV/installed-$extra
  if [[ -f $marker && $(<"$marker") == "$wanted" ]]; then continue; fi

  echo "Installing paraling ($extra) in $PARALING_ENV; this takes a few minutes, once." >&2
  if [[ ! -x $PARALING_ENV/bin/pip ]]; then
    python=${PARALING_PYTHON:-python3}
    "$python" -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Set PARALING_PYTHON to Python 3.11 or later.")'
    "$python" -m venv "$PARALING_ENV"
  fi
  (cd "$PARALING_ROOT" && "$PARALING_ENV/bin/python" -m pip install --quiet torch==2.13.0 --editable ".[$extra]") >&2
  echo "$wanted" >"$marker"
done
