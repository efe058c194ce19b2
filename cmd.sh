# shellcheck shell=bash
# The job runner of every recipe, unless --cmd names another. It is called as Kaldi's run.pl is:
#   $train_cmd JOB=1:N <log file> <command>...
# For Slurm: train_cmd="slurm.py --mem 4G". A lab's own queue.pl or slurm.pl also works.
export train_cmd=${train_cmd:-run.py}
