#!/usr/bin/env bash
# Runs a single-node Slurm on the loopback address, with all its state in a folder, until it is terminated.
# usage: slurm.sh <folder> <controller's port> <node's port>      then: export SLURM_CONF=<folder>/slurm.conf
set -euo pipefail
folder=$1
mkdir -p "$folder/state" "$folder/spool"
cat >"$folder/slurm.conf" <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$2
SlurmdPort=$3
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$folder/munge.socket
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
KillWait=2
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=main Nodes=localhost Default=YES State=UP
CONF
export SLURM_CONF=$folder/slurm.conf PATH=$PATH:/usr/sbin
(umask 077 && head -c 128 /dev/urandom >"$folder/munge.key")

trap 'jobs -p | xargs kill' EXIT
munged --foreground --force --key-file "$folder/munge.key" --socket "$folder/munge.socket" \
  --pid-file "$folder/munged.pid" --seed-file "$folder/munged.seed" &
until [[ -S $folder/munge.socket ]]; do sleep 0.1; done
slurmctld -D -c &
slurmd -D -N localhost &
wait -n
