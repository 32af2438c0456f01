#!/usr/bin/env bash
# Builds the wheel for this processor and glibc 2.28, and tries it in a fresh environment elsewhere.
#
# usage: scripts/build-wheel.sh FOLDER
set -euo pipefail
out=$(realpath -m "${1:?name the folder for the wheel}")
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Zig links against an older glibc than the machine has. A fixed path lets cargo keep what it has built.
tools=$PWD/target/wheel-tools
python3 -m venv "$tools"
"$tools/bin/pip" install --quiet maturin==1.9.6 ziglang==0.14.1
PATH=$tools/bin:$PATH maturin build --release --zig --compatibility manylinux_2_28 --out "$scratch"

cd "$scratch"
python3 -m venv fresh
fresh/bin/pip install --quiet --no-index ./convspec-*manylinux_2_28*.whl
fresh/bin/convspec run smoke --device cpu:2
mkdir -p "$out"
mv ./*.whl "$out"
