#!/bin/bash
# Records what 4365d99 stores: record-4365d99.sh BINARY FOLDER, where FOLDER holds the specs.
# The folder `gpu` is not made here: it is the journal of a run on an H100.
set -eu
binary=$(realpath "$1")
cd "$2"

# convspec EXIT_CODE PLANTS ARGUMENT...
convspec() (
    [ -z "$2" ] || export CONVSPEC_PLANT="[$2]"
    code=0
    (exec -a convspec "$binary" "${@:3}") || code=$?
    [ "$code" = "$1" ]
)

wrong='{"fault": "off_by_one", "algo": "im2col", "seed": 1}'
crash='{"fault": "abort", "algo": "direct", "seed": 4}'
stuck='{"fault": "hang", "seed": 3, "seconds": 600}'
slow='{"fault": "hang", "algo": "direct", "seconds": 0.01}'
cpu=(--device cpu --memory-limit 64)

rm -rf stopped shard-? failed unsupported floor bench words words-? registry.jsonl
convspec 1 "$wrong, $stuck" run layers.conv "${cpu[@]}" --out stopped --max-time 3s
convspec 1 "$wrong, $crash" run layers.conv "${cpu[@]}" --out failed
convspec 1 "$wrong, $crash" run layers.conv "${cpu[@]}" --out shard-0 --shard 0/2
convspec 1 "$wrong, $crash" run layers.conv "${cpu[@]}" --out shard-1 --shard 1/2
convspec 4 "" run unsupported.conv "${cpu[@]}" --out unsupported
convspec 4 "" run unsupported.conv "${cpu[@]}" --out floor --floor
convspec 0 "$slow" bench layers.conv --filter plain "${cpu[@]}" --out bench --registry registry.jsonl

convspec 0 "" list words.conv > words.txt
for shard in 0 1 2; do
    convspec 0 "" run words.conv "${cpu[@]}" --out words --shard $shard/3 >&2
    grep -o '"fingerprint": "[^"]*"' words/run.json | cut -d '"' -f 4 | tr '\n' ' '
    grep -o '^{"entry":[0-9]*' words/selected.jsonl | cut -d : -f 2 | xargs
    rm -r words
done > words-shards.txt

rm -f ./*/*.{html,xml,md}
sed -i 's/"host": "[^"]*"/"host": "host"/; s|'"$PWD"'/||' ./*/*.json
