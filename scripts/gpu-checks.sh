#!/usr/bin/env bash
# Runs every check that needs a GPU, or the stages that are named.
#
# usage: scripts/gpu-checks.sh [-o OUT] [-d OTHER_CUDNN] [-m MEMORY] [-l TIME] [-b CONVSPEC -t UNIT_TESTS] [STAGE...]
#
# Without -b and -t it builds both with cargo. On a machine without cargo, bring the wheel's program
# and the binary of `cargo test --release --lib --no-run`. With -d, the stages that can
# run under a second cuDNN do so too. `crosscheck`, `extreme` and `picks` need PyTorch,
# `record` and `verify` also torchvision and JAX, and reproducers need nvcc.
#
# -m gives each step that memory limit, so that stages can run side by side; `huge` and `known_huge`
# need 44GiB, and `chain` 30GiB. A step that outlasts -l, 20m by default, fails.
set -uo pipefail

readonly all_stages=(kernels crosscheck selftest smoke resnet suites huge fused known known_huge recheck
  extreme record picks verify hunt chain bench speed)
out=reports/gpu-checks-$(date +%Y%m%d-%H%M%S) other='' convspec='' unit_tests=''
memory='' longest=20m
while getopts o:d:m:l:b:t: flag; do
  case $flag in
    o) out=$OPTARG ;;
    d) other=$OPTARG ;;
    m) memory=$OPTARG ;;
    l) longest=$OPTARG ;;
    b) convspec=$OPTARG ;;
    t) unit_tests=$OPTARG ;;
    *) exit 2 ;;
  esac
done
shift $((OPTIND - 1))
stages=("$@")
((${#stages[@]})) || stages=("${all_stages[@]}")
root=$(realpath --relative-to=. "$(dirname "$0")/..")
specs=$root/specs
if [[ -z $convspec ]]; then
  cargo build --release --manifest-path "$root/Cargo.toml" || exit 3
  convspec=$root/target/release/convspec
fi
mkdir -p "$out" || exit 3

# step NAME CODES COMMAND...: runs a command into a log, and fails unless its exit code is in CODES.
step() {
  local name=$1 codes=$2 start=${EPOCHREALTIME/[.,]/} code
  shift 2
  timeout --foreground --kill-after 30 "$longest" "$@" >"$out/$name.log" 2>&1
  code=$?
  echo "  $name: exit $code in $(((${EPOCHREALTIME/[.,]/} - start) / 1000)) ms"
  grep -E '^(cases|checks) ' "$out/$name.log" | sed 's/^/    /'
  [[ " $codes " == *" $code "* ]] || { tail -n 20 "$out/$name.log"; return 1; }
}

# into NAME CODES COMMAND ARGUMENT...: a command of convspec, into a folder of that name.
into() { step "$1" "$2" "$convspec" "$3" --out "$out/$1" ${memory:+--memory-limit "$memory"} "${@:4}"; }

run() { into "$1" "$2" run --timings "${@:3}"; }

# under_both FUNCTION NAME CODES ARGUMENT...: again under the other cuDNN, if there is one.
under_both() {
  local failed=0
  "$@" || failed=1
  [[ -z $other ]] || "$1" "$2-other" "${@:3}" --cudnn "$other" || failed=1
  return $failed
}

# reproduce NAME ARGUMENT...: the stand-alone reproducer of a failure must show it too.
reproduce() {
  local program=$out/$1
  "$convspec" repro "${@:2}" --out "$program.cu" 2>/dev/null &&
    nvcc -O2 "$program.cu" -lcudnn -o "$program" && step "$1" 1 "$program"
}

# confirm NAME ARGUMENT...: the same for each kind of failure in some runs.
confirm() {
  step "$1" 0 python3 "$root/scripts/confirm.py" "$convspec" "$out/$1" "${@:2}" && tail -n 1 "$out/$1.log"
}

# excused NAME ARGUMENT...: a run whose only failures may be those of the catalogue.
excused() { under_both run "$1" 0 --known catalogue "${@:2}"; }

# ResNet-50 may fail only by these faults.
resnet50=("$specs/networks/resnet50.conv" --known "$out/resnet-known.conv")
sed -En '/^fault (pointwise_does_not_compile|first_layer_nan|winograd_nan) \{/,/^}/p' "$specs/known.conv" \
  >"$out/resnet-known.conv" || exit 3

stage_kernels() {
  local tests=("$unit_tests")
  [[ -n $unit_tests ]] || tests=(cargo test --release --lib --manifest-path "$root/Cargo.toml" --)
  step kernels 0 "${tests[@]}" --ignored device::cuda --skip on_host && grep -E '^test result: ok. [1-9]' "$out/kernels.log"
}

stage_crosscheck() {
  step crosscheck 0 python3 "$root/scripts/crosscheck.py" "$convspec" && tail -n 1 "$out/crosscheck.log"
}

stage_selftest() { step selftest 0 "$convspec" selftest ${memory:+--memory-limit "$memory"} && cat "$out/selftest.log"; }

stage_smoke() { excused smoke "$specs/smoke.conv"; }

stage_resnet() {
  under_both run resnet 0 "${resnet50[@]}" &&
    run resnet-two-workers 0 "${resnet50[@]}" --device gpu:0,0
}

edges=("$specs/field.conv" "$specs/boundaries.conv")

# The long suites are sampled.
stage_suites() {
  local failed=0
  excused small "$specs"/{api,classic,storage}.conv || failed=1
  memory=${memory:-12GiB} excused edges "${edges[@]}" --tag quick --set 'cover = sample(4)' || failed=1
  excused knobs "$specs/knobs.conv" --tag quick --set 'cover = sample(4)' || failed=1
  excused pairwise "$specs/pairwise.conv" --set 'cover = sample(4)' || failed=1
  excused networks "$specs"/networks/{mobilenet_v2,r3d18,wav2vec2,diffusion_unet}.conv \
    --set 'cover = sample(2)' || failed=1
  return $failed
}

stage_huge() { memory=${memory:-80%} excused huge "${edges[@]}" --tag huge; }

stage_fused() {
  excused fused "$specs/fused.conv" "$specs/networks/resnet50_served.conv" &&
    memory=${memory:-12GiB} excused unet "$specs/networks/unet3d.conv" --set 'algo = heuristic' --passes exact
}

# recorded NAME LIST COMMAND...: the recording must match the list that the command writes.
recorded() {
  step "$1" 0 "$convspec" record -o "$out/$1.conv" -- "${@:3}" "$out/$2" &&
    step "$1-check" 0 python3 "$root/scripts/check_recording.py" "$convspec" "$out/$1.conv" "$out/$2"
}

stage_record() {
  local model
  for model in resnet50 two_processes causal; do
    recorded "record-$model" "$model.jsonl" python3 "$root/scripts/torch_models.py" "$model" || return 1
  done
  recorded record-jax jax.hlo python3 "$root/scripts/jax_model.py" && excused causal "$out/record-causal.conv"
}

# PyTorch executes the networks' layers, and must take the engine of `algo = pytorch` in each.
picks() {
  "$convspec" list --format json resnet50 mobilenet_v2 r3d18 wav2vec2 --set 'batch = 3' --set "$2" 2>/dev/null |
    into "$1" 0 verify --tag recorded --passes exact --known catalogue \
      -- python3 "$root/scripts/torch_cases.py" "${@:3}" && ! grep 'ran another engine' "$out/$1.log"
}

stage_picks() { picks picks 'type = f32 | bf16' && picks picks-no-tf32 'type = f32' --no-tf32; }

# verified PROGRAM TEXT [LAUNCHER...]: its recording must hold the text, and only known faults may show.
verified() {
  local name=verify-$1 launcher=("${@:3}")
  ((${#launcher[@]})) || launcher=(python3)
  into "$name" 0 verify --known catalogue \
    -- "${launcher[@]}" "$root/scripts/torch_programs.py" "$1" && grep -q "$2" "$out/$name/model.conv"
}

# Where MobileNetV2 fails, the errata file must make PyTorch's own gradients right.
stage_verify() {
  local programs=$root/scripts/torch_programs.py
  verified benchmark pytorch_benchmark && verified tf32 'allows TF32' &&
    verified no_tf32 'forbids TF32' && verified compiled PyTorch && verified varying spatial &&
    verified distributed 'input = 4x' python3 -m torch.distributed.run --standalone --nproc-per-node 2 &&
    verified resnet nearby && verified hifigan nearby &&
    into mobilenet '0 1' verify -- python3 "$programs" mobilenet || return 1
  grep -q '^PASSED ' "$out/mobilenet.log" || CUDNN_ERRATA_JSON_FILE=$(realpath "$out/mobilenet/errata.json") \
    step gradients 0 python3 "$programs" gradients
}

# What a hunt finds beyond the catalogue counts against convspec until a reproducer shows it.
stage_hunt() {
  into hunt '0 1' hunt --max-time 1m --known catalogue &&
    { grep -q '^PASSED ' "$out/hunt.log" || confirm hunt-confirm "$out/hunt"; }
}

# known NAME PATTERNS: these examples of the catalogue, and a reproducer for each of their failures.
known() {
  under_both run "$1" 0 "$specs/known.conv" --gtest_filter="$2" &&
    confirm "$1-confirm" "$out/$1" ${other:+"$out/$1-other"} --per-kind 9
}

# Beside the huge examples a GPU gets one worker, which would start again for every crash.
readonly huge_examples='*.huge.*:*workspace.video*'

stage_known() { known known "-$huge_examples"; }

stage_known_huge() { memory=${memory:-80%} known known-huge "$huge_examples"; }

# A recheck may meet further faults, and a kernel that one cuDNN never runs cannot be rechecked there.
recheck() {
  into "$1" "$2" hunt catalogue "${@:3}" &&
    grep -q '^wide_padding: still there' "$out/$1.log" && ! grep 'the time ran out' "$out/$1.log"
}

stage_recheck() { under_both recheck recheck '0 1 4'; }

# Both reproducers must show a failure of the extreme pass.
stage_extreme() {
  run extreme 0 catalogue --filter first_layer_nan.stem &&
    confirm extreme-confirm "$out/extreme" --python python3 && grep -q 'confirmed *confirmed' "$out/extreme-confirm.log"
}

# From another tool's line to a reproducer, on a fault of cuDNN 9.14 on Hopper.
stage_chain() {
  local line='conv -n 16385 -c 384 -H 1 -W 1 -k 384 -y 1 -x 1 -F 4' memory=${memory:-30GiB}
  "$convspec" import - <<<"$line" >"$out/imported.conv" &&
    run chain '0 1' "$out/imported.conv" || return 1
  if [[ -n $other ]]; then
    run chain-other '0 1' "$out/imported.conv" --cudnn "$other" &&
      step chain-diff '0 1' "$convspec" diff "$out/chain" "$out/chain-other" || return 1
  fi
  grep -q '^FAIL ' "$out/chain.log" || { echo '  this cuDNN is right, so there is nothing to shrink'; return 0; }
  "$convspec" shrink "$out/chain" --max-time 40s >"$out/shrunk.conv" 2>"$out/shrink.log" &&
    run chain-shrunk 1 "$out/shrunk.conv" && reproduce chain-repro "$out/chain-shrunk"
}

bench() { into "$1" "$2" bench --registry "$out/registry.jsonl" "${@:3}"; }

stage_bench() {
  local resnet=("${resnet50[@]}" --set 'batch = 8')
  bench cliffs 0 "$root/benches/cliffs.conv" && under_both bench bench 0 "${resnet[@]}" &&
    run tuned 0 "${resnet[@]}" --set 'algo = tuned' --registry "$out/registry.jsonl" &&
    ! grep -q '"timing"' "$out/tuned/results.jsonl"
}

# Small cases, a worker's restart, and ResNet-50 beside its floor.
stage_speed() {
  local small=$root/benches/small_cases.conv tiny='input=1x1x4x4 filter=1x1x3x3'
  run first 0 -e "$tiny algo=implicit_gemm" &&
    run first-warm 0 -e "$tiny algo=implicit_gemm" &&
    CONVSPEC_PLANT='[{"fault": "abort", "algo": "gemm"}]' run restarts 1 -e "$tiny algo=legacy" &&
    run small-cases 0 "$small" --set 'cover = sample(80)' --known catalogue &&
    run small-precompiled 0 "$small" --set 'cover = sample(800)' --set 'layout = nhwc' \
      --skip-compiled --known catalogue &&
    step speed 0 python3 "$root/scripts/benchmark.py" "$convspec" "$out/speed" -- \
      "$specs/networks/resnet50.conv" --threads 12 ${memory:+--memory-limit "$memory"} && cat "$out/speed.log"
}

failures=()
for stage in "${stages[@]}"; do
  [[ " ${all_stages[*]} " == *" $stage "* ]] || { echo "the stages are: ${all_stages[*]}" >&2; exit 2; }
  echo "$stage"
  "stage_$stage" || failures+=("$stage")
done
echo "$((${#stages[@]} - ${#failures[@]})) passed, ${#failures[@]} failed${failures[*]:+: ${failures[*]}}; the runs are in $out"
((${#failures[@]} == 0))
