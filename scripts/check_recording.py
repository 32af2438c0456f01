#!/usr/bin/env python3
"""Holds a recorded spec against what the program itself says that it ran.

usage: check_recording.py CONVSPEC SPEC EXPECTED

EXPECTED is the list of torch_models.py, which the spec must equal, or the `.hlo` of jax_model.py,
whose fused layers the spec must hold. XLA also executes other graphs while it tunes.
"""

import json
import subprocess
import sys
from pathlib import Path

SIZES = ["dir", "input", "filter", "stride", "pad", "dilation", "groups"]
FUSED = [*SIZES, "type", "layout", "residual", "bias", "activation"]


def distinct(lines: str, keys: list[str]) -> set[str]:
    cases = map(json.loads, lines.splitlines())
    return {" ".join(f"{key}={case[key]}" for key in keys) for case in cases}


def main() -> None:
    convspec, spec, path = sys.argv[1:]

    def listed(*flags: str) -> str:
        return subprocess.check_output([convspec, "list", "--format=json", *flags], text=True)

    if path.endswith(".hlo"):
        expected, recorded = (
            distinct(listed(path), FUSED),
            distinct(listed(spec, "--tag=recorded"), FUSED),
        )
        has_relu = any("activation=relu" in case for case in expected)
        faults = [] if has_relu else ["XLA fused no layer"]
    else:
        lines = listed(spec, "--tag=recorded")
        expected, recorded = distinct(Path(path).read_text(), SIZES), distinct(lines, SIZES)
        faults = [f"not in the model: {case}" for case in sorted(recorded - expected)]
        if len(lines.splitlines()) != len(recorded):
            faults.append("a convolution has more than one test")
    faults += [f"not recorded: {case}" for case in sorted(expected - recorded)]
    print(f"{len(expected)} convolutions expected, {len(recorded)} recorded", *faults, sep="\n")
    sys.exit(1 if faults or not expected else 0)


if __name__ == "__main__":
    main()
