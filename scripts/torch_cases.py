#!/usr/bin/env python3
"""Executes each case once in PyTorch, and checks nothing.

usage: convspec list --format json SPEC | torch_cases.py [--no-tf32] [--max-time SECONDS]

Under `convspec verify --tag recorded` it holds `algo = pytorch` against what PyTorch really picks:
the report has a note if they differ in any case.
"""

import argparse
import json
import sys
import time
from typing import Any

import torch

TYPES = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}


def execute(case: dict[str, Any]) -> None:
    def tensor(role: str) -> torch.Tensor:
        batch, channels, *sizes = case[role]
        options = {"dtype": TYPES[case["type"]], "device": "cuda"}
        if case["layout"] == "nchw":
            return torch.zeros(case[role], **options)
        return torch.zeros(batch, *sizes, channels, **options).movedim(-1, 1)

    x, w, dy = map(tensor, ["input", "filter", "output"])
    no_extra = [0] * len(case["pad"])
    settings = (case["stride"], case["pad"], case["dilation"], False, no_extra, case["groups"])
    if case["dir"] == "fwd":
        torch.ops.aten.convolution(x, w, None, *settings)
    else:
        wanted = [case["dir"] == "dgrad", case["dir"] == "wgrad", False]
        torch.ops.aten.convolution_backward(dy, x, w, None, *settings, wanted)
    torch.cuda.synchronize()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-tf32", action="store_true")
    parser.add_argument("--max-time", type=float, default=600)
    args = parser.parse_args()
    torch.backends.cudnn.allow_tf32 = not args.no_tf32
    torch.zeros(1, device="cuda")
    start, count = time.monotonic(), 0
    for line in sys.stdin:
        execute(json.loads(line))
        count += 1
        if time.monotonic() - start > args.max_time:
            break
    print(f"{count} cases in {time.monotonic() - start:.1f} s")


if __name__ == "__main__":
    main()
