#!/usr/bin/env bash
# Usage, as root: unshare --net --mount one-node-slurm.sh SCRATCH COMMAND...
# Runs a command beside a SLURM of its own, which has no network but its loopback.
set -euo pipefail
scratch=$1
shift
mkdir -p "$scratch"/{etc,state,spool}
ip link set lo up
ip address add 127.0.0.2/8 dev lo
node=$(hostname -s)
cat > "$scratch/etc/slurm.conf" <<CONF
ClusterName=test
SlurmctldHost=$node(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$scratch/munge.socket
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
StateSaveLocation=$scratch/state
SlurmdSpoolDir=$scratch/spool
SlurmctldPidFile=$scratch/slurmctld.pid
SlurmdPidFile=$scratch/slurmd.pid
NodeName=$node NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000
PartitionName=main Nodes=ALL Default=YES State=UP
CONF
mount --bind "$scratch/etc" /etc/slurm

trap 'kill $(jobs -p | tac); wait' EXIT
mungekey --create --keyfile "$scratch/munge.key"
munged --foreground --force --key-file "$scratch/munge.key" --socket "$scratch/munge.socket" \
    --pid-file "$scratch/munge.pid" --seed-file "$scratch/munge.seed" 2> "$scratch/munged.log" &
timeout 30 bash -c "until [ -S '$scratch/munge.socket' ]; do sleep 0.2; done"
slurmctld -D 2> "$scratch/slurmctld.log" &
slurmd -D 2> "$scratch/slurmd.log" &
timeout 60 bash -c 'until sinfo --noheader --format %T | grep -qx idle; do sleep 0.5; done'
"$@"
