#!/usr/bin/env bash
# Runs ./t as a job array on a Slurm of one node. It is for network and process namespaces of its own, whose end
# is the end of the daemons too.
set -euo pipefail
host=$(hostname -s)
# Names resolve only if some address is not 127.0.0.1.
ip address add 127.0.0.2/8 dev lo

mkdir -m 755 state
mungekey --create --keyfile=state/key
munged --force --key-file=state/key --socket="$PWD/state/munge" --pid-file=state/pid --log-file=state/log --seed-file=state/seed
export SLURM_CONF=$PWD/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=one
SlurmctldHost=$host(127.0.0.1)
SlurmUser=$(id -un)
AuthInfo=socket=$PWD/state/munge
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/state/spool
SlurmctldPidFile=$PWD/state/controller.pid
SlurmdPidFile=$PWD/state/node.pid
NodeName=$host NodeAddr=127.0.0.1
PartitionName=all Nodes=ALL Default=YES
END
slurmctld -D >controller.log 2>&1 &
slurmd -D >node.log 2>&1 &
until [[ $(sinfo --noheader --format=%t) == idle ]]; do
  ((SECONDS < 60))
  sleep 0.2
done

# shellcheck disable=SC2016
BUG=1 sbatch --wait --array=1-4 --wrap './t --shard $SLURM_ARRAY_TASK_ID/4 --no-history --report jsonl:$SLURM_ARRAY_TASK_ID.jsonl' ||
  echo "sbatch: $?"
sooner merge ./?.jsonl || true
