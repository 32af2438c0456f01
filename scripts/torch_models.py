#!/usr/bin/env python3
"""Small PyTorch programs for `convspec record`. Each lists its convolutions for check_recording.py.

usage: torch_models.py {resnet50,two_processes,causal} LAYERS [--steps N]
"""

import argparse
import json
import multiprocessing
from multiprocessing.synchronize import Barrier
from pathlib import Path
from typing import Any

import torch
from torch import nn


def train(model: nn.Module, batch: torch.Tensor, layers: Path, steps: int) -> None:
    """Trains the model, and appends each convolution of the first step to `layers`."""

    def note(layer: Any, inputs: tuple[torch.Tensor], _: torch.Tensor) -> None:
        # PyTorch gives a 1-D layer to cuDNN as a 2-D one with a single row.
        rows = 4 - min(layer.weight.dim(), 4)
        x, w = list(inputs[0].shape), list(layer.weight.shape)
        sizes = {
            "input": x[:2] + [1] * rows + x[2:],
            "filter": w[:2] + [1] * rows + w[2:],
            "stride": [1] * rows + list(layer.stride),
            "pad": [0] * rows + list(layer.padding),
            "dilation": [1] * rows + list(layer.dilation),
            "groups": layer.groups,
        }
        directions = ["fwd", "wgrad"] + ["dgrad"] * inputs[0].requires_grad
        with layers.open("a") as out:
            out.write("".join(json.dumps({"dir": way, **sizes}) + "\n" for way in directions))

    convolutions = [m for m in model.modules() if isinstance(m, nn.Conv1d | nn.Conv2d)]
    hooks = [layer.register_forward_hook(note) for layer in convolutions]
    model.cuda()
    optimiser = torch.optim.SGD(model.parameters(), lr=1e-4)
    for _ in range(steps):
        with torch.autocast("cuda", torch.bfloat16):
            loss = model(batch).float().square().mean()
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        while hooks:
            hooks.pop().remove()
    torch.cuda.synchronize()


def resnet50(layers: Path, steps: int) -> None:
    from torchvision import models

    model = models.resnet50().to(memory_format=torch.channels_last)
    batch = torch.randn(16, 3, 224, 224, device="cuda").to(memory_format=torch.channels_last)
    train(model, batch, layers, steps)


def one_of_two(rank: int, start: Barrier, layers: Path, steps: int) -> None:
    """The two share no size, so a record mixed from both would match neither."""
    width = 16 + 8 * rank
    model = nn.Sequential(*(nn.Conv2d(width, width, 3 + 2 * rank, padding=n) for n in range(4)))
    batch = torch.randn(2 + rank, width, 20 + rank, 24 + rank, device="cuda")
    start.wait(timeout=60)
    train(model, batch, layers, 20 * steps)


def two_processes(layers: Path, steps: int) -> None:
    context = multiprocessing.get_context("spawn")
    start = context.Barrier(2)
    ranks = [context.Process(target=one_of_two, args=(n, start, layers, steps)) for n in range(2)]
    for rank in ranks:
        rank.start()
    for rank in ranks:
        rank.join()
    if any(rank.exitcode for rank in ranks):
        raise SystemExit("a process failed")


def causal(layers: Path, steps: int) -> None:
    """A causal layer with padding so wide that cuDNN's first choice gets its data gradient wrong."""
    model = nn.Conv1d(128, 8, 7, padding=24, dilation=4, bias=False)
    train(model, torch.randn(8, 128, 784, device="cuda", requires_grad=True), layers, steps)


def main() -> None:
    programs = {run.__name__: run for run in (resnet50, two_processes, causal)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", choices=programs)
    parser.add_argument("layers", type=Path)
    parser.add_argument("--steps", type=int, default=3)
    args = parser.parse_args()
    args.layers.write_text("")
    programs[args.program](args.layers, args.steps)


if __name__ == "__main__":
    main()
