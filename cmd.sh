# shellcheck shell=bash
# The job runner of every recipe, unless --cmd names another. It is called as Kaldi's run.pl is:
#   $train_cmd JOB=1:N <log file> <command>...
export train_cmd=${train_cmd:-run.py}
