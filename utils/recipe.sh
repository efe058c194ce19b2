# shellcheck shell=bash
# Sourced by a recipe's run.sh: reads its options, enters the work directory, and defines `stage`.
set -euo pipefail
export OPENBLAS_NUM_THREADS=1 # each job takes one core, and idle threads slow every step's start

# shellcheck source=cmd.sh
. "$PARALING_ROOT/cmd.sh"

# shellcheck disable=SC2034  # `corpus` is for the recipe
first_stage='' last_stage='' corpus='' work_dir='' config='' questions=''
# That program holds the work directory's lock for as long as this shell, or a step of it, has its pipe open.
exec 9< <(resolve_options.py "$0" "$@")
IFS= read -r -d '' assignments <&9 || exit 1
eval "$assignments"
cd "$work_dir"

# is_idle <step> <arguments>...   If that program finds that the step has nothing to do, prints what the step would.
is_idle() {
  local answer
  if [[ -z $questions ]] || ((BASH_SUBSHELL)); then return 1; fi
  printf '%s\0' "$PWD" "$(command -v "$1")" "${@:2}" --end-- 1<>"$questions" # never blocks
  IFS= read -r -d '' answer <&9 || exit 1
  if [[ $answer == run ]]; then questions=''; fi # the later steps will have work too
  [[ $answer == idle:* ]] && printf %s "${answer#idle:}"
}

# stage <number> <title> <step> <arguments>...
stage() {
  if (($1 >= first_stage && $1 <= last_stage)); then
    echo "Stage $1: $2"
    is_idle "$3" --config "$config" "${@:4}" || "$3" --config "$config" "${@:4}"
  fi
}
