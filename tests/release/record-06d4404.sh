#!/bin/bash
# Records what 06d4404 stores: record-06d4404.sh BINARY FOLDER, where FOLDER holds space.conv.
set -eu
binary=$(realpath "$1")
samples=$(realpath "$(dirname "$0")/../import/samples")
cd "$2"

# convspec EXIT_CODE PLANTS ARGUMENT...
convspec() (
  [ -z "$2" ] || export CONVSPEC_PLANT="[$2]"
  code=0
  (exec -a convspec "$binary" "${@:3}") || code=$?
  [ "$code" = "$1" ]
)

wrong='{"fault": "off_by_one", "algo": "direct", "when": "dir == dgrad and max(pad) >= 4"}'
stray='{"fault": "write_after_result", "algo": "im2col", "when": "dir == fwd and max(stride) >= 3"}'
stuck='{"fault": "hang", "seed": 3, "seconds": 600}'
cpu=(--device cpu --memory-limit 64)
hunt=(hunt space.conv "${cpu[@]}" --max-time 3s)

rm -rf hunt other-hunt merged examples shard-? recorded.*
convspec 1 "$wrong, $stray" "${hunt[@]}" --seed 1 --out hunt
convspec 1 "$wrong" "${hunt[@]}" --seed 2 --out other-hunt
convspec 1 "" report hunt other-hunt --out merged
rm -r other-hunt
convspec 0 "$wrong, $stray" run hunt/faults.conv "${cpu[@]}" --out examples
sweep=(run -e 'input = [1..4, 2, 5]  filter = 2x2x3  seed = 1..3  bias = true | false' "${cpu[@]}")
convspec 4 "$stuck" "${sweep[@]}" --shard 0/2 --out shard-0 --max-time 1s
convspec 0 "" "${sweep[@]}" --shard 1/2 --out shard-1
# shellcheck disable=SC2016
convspec 0 "" record -- sh -c 'cat "$@" >"$(echo "$CUDNN_LOGDEST_DBG" | sed s/%i/$$/)"' - \
  "$samples"/{plain,fused}.log
convspec 0 "" list recorded.conv >recorded.txt

find . \( -name '*.html' -o -name summary.md -o -name 'repro.*' \) -delete
find . -name '*.json' -exec sed -i 's/"host": "[^"]*"/"host": "host"/; s|'"$PWD"'/||' {} +
find . -name junit.xml -exec sed -i 's/hostname="[^"]*"/hostname="host"/; s/ of '"$(uname -n)"':/ of host:/' {} +
