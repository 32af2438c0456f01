#!/bin/bash
# Proves deploy/slurm on a real Slurm: two nodes on this machine, on loopback only, with CPU devices.
# A job of higher priority pre-empts the shards, and the merged results must be those of one
# undisturbed run.
#
#   sudo scripts/slurm-test.sh [PROGRAM]      (default: target/release/convspec)
#
# It needs root, jq, ss, and Debian's slurm-wlm and munge. It starts daemons of its own, whose
# files are all in a temporary folder, and ends them.
set -euo pipefail

repository=$(dirname "$(dirname "$(readlink -f "$0")")")
CONVSPEC=$(readlink -f "${1:-$repository/target/release/convspec}")
host=$(hostname -s)
port=${PORT:-16817}

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# Waits up to two minutes for a command to succeed.
await() {
  for _ in $(seq 600); do
    if "$@"; then return; fi
    sleep 0.2
  done
  tail -n 20 "$work"/*.log "$work"/out/logs/* >&2
  fail "timed out: $*"
}

((EUID == 0)) || fail "slurmd needs root"
[[ -x $CONVSPEC ]] || fail "no program at $CONVSPEC"
# The daemons listen on the address of the host's name.
[[ $(getent ahostsv4 "$host") == 127.* ]] || fail "$host does not resolve to a loopback address"

work=$(mktemp -d)
daemons=()
export CONVSPEC SLURM_CONF=$work/slurm.conf
queue_is_empty() { [[ -z $(squeue --noheader) ]]; }
clean_up() {
  if ((${#daemons[@]} > 0)); then
    if ! queue_is_empty; then scancel --user=root && sleep 3; fi
    kill "${daemons[@]}" || true
    wait
  fi
  rm -rf "$work"
}
trap clean_up EXIT
chmod 755 "$work"
cd "$work"

cat >slurm.conf <<CONF
ClusterName=convspec
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=$port
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=root
AuthInfo=socket=$work/munge.socket,cred_expire=10
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool-%n
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd-%n.pid
SlurmctldLogFile=$work/slurmctld.log
SlurmdLogFile=$work/slurmd-%n.log
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SchedulerParameters=sched_interval=1,batch_sched_delay=0
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
NodeName=a NodeHostname=$host NodeAddr=127.0.0.1 Port=$((port + 1)) CPUs=1
NodeName=b NodeHostname=$host NodeAddr=127.0.0.1 Port=$((port + 2)) CPUs=1
PartitionName=night Nodes=a,b Default=YES PriorityTier=1
PartitionName=urgent Nodes=a,b PriorityTier=2 PreemptMode=OFF
CONF

mkdir state spool-a spool-b
mungekey --create --keyfile=munge.key
munged --foreground --key-file="$work/munge.key" --socket="$work/munge.socket" \
  --pid-file="$work/munge.pid" --seed-file="$work/munge.seed" 2>munge.log &
daemons+=($!)
await test -S munge.socket
slurmctld -D &>/dev/null &
daemons+=($!)
for node in a b; do
  slurmd -D -N "$node" &>/dev/null &
  daemons+=($!)
done
nodes_are_idle() { [[ $(sinfo --noheader --partition=night --states=idle --format=%D) == 2 ]]; }
await nodes_are_idle

addresses=$(ss -Hltnp | grep -E "pid=($(IFS='|' && echo "${daemons[*]}"))," | awk '{ print $4 }')
if grep -v '^127\.' <<<"$addresses"; then fail "a daemon listens beyond loopback"; fi
echo "$(sinfo --version) listens on ${addresses//$'\n'/ }"

cat >night.conv <<'SPEC'
test sweep {
  dir = fwd | dgrad | wgrad
  input = [1, 2, 4..23, 6]
  filter = 2x2x3x3
  seed = 0 | 1
}
SPEC
# One fault gives the merge something to find, and slow executions give the pre-emption time.
wrong='{"fault": "off_by_one", "algo": "im2col", "seed": 1, "when": "input[2] >= 23"}'
slow='{"fault": "hang", "algo": "direct", "seconds": 0.15}'

status=0
CONVSPEC_PLANT="[$wrong]" "$CONVSPEC" run night.conv --device cpu --out whole &>whole.log || status=$?
((status == 1)) || fail "the undisturbed run exited with $status: $(cat whole.log)"

jobs=$(CONVSPEC_PLANT="[$wrong, $slow]" SHARD_OPTIONS='' \
  "$repository/deploy/slurm/submit.sh" 3 out night.conv --device cpu)
await test -s out/shard-0/results.jsonl
await test -s out/shard-1/results.jsonl
sbatch --quiet --partition=urgent --nodes=2 --output=/dev/null --wrap='sleep 1'
was_terminated() { jq --exit-status '.ending.signal? == 15' "$1/run.json" >/dev/null; }
await was_terminated out/shard-0
await was_terminated out/shard-1
echo "pre-empted with $(cat out/shard-*/results.jsonl | wc -l) cases finished"
await queue_is_empty

results() { jq -c '[.class, .name, [.checks[] | [.algo, .status]]]' "$@" | sort; }
diff <(results whole/results.jsonl) <(results out/shard-*/results.jsonl) || fail "the results differ"
cases=$(wc -l <whole/results.jsonl)
[[ $(grep -o '<testcase ' out/junit.xml | wc -l) == "$cases" ]] || fail "junit.xml lacks cases"
[[ $(scontrol show job "${jobs#* }") == *ExitCode=1:0* ]] || fail "the merge did not exit with 1"
echo "passed: $cases cases in 3 shards, each once, with the results of an undisturbed run"
