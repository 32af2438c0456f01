#!/usr/bin/env python3
"""PyTorch programs for `convspec verify`, each with a habit that it has to notice.

usage: torch_programs.py PROGRAM

`gradients` exits with 1 if MobileNetV2's weight gradients at batch 49 are wrong in PyTorch itself.
"""

import argparse
import sys
from collections.abc import Iterable
from typing import Any

import torch
from torch import nn


def train(model: Any, batches: Iterable[torch.Tensor], half: bool = True) -> None:
    for batch in batches:
        with torch.autocast("cuda", torch.bfloat16, enabled=half):
            loss = model(batch).float().square().mean()
        loss.backward()
    torch.cuda.synchronize()


def images(batch: int, size: int = 224) -> torch.Tensor:
    return torch.randn(batch, 3, size, size, device="cuda").to(memory_format=torch.channels_last)


def stock(name: str) -> Any:
    from torchvision import models

    return models.get_model(name).cuda().to(memory_format=torch.channels_last)


def small() -> nn.Module:
    layers = [nn.Conv2d(3, 64, 3), nn.Conv2d(64, 64, 3, padding=1), nn.Conv2d(64, 128, 3, 2)]
    return nn.Sequential(*layers).cuda()


def mobilenet() -> None:
    train(stock("mobilenet_v2"), [images(64)] * 3)


def resnet() -> None:
    train(stock("resnet50"), [images(128)] * 3)


def hifigan() -> None:
    """The convolutions of HiFi-GAN's generator V1 (Kong et al., 2020), in one chain."""
    layers: list[nn.Module] = [nn.Conv1d(80, 512, 7, padding=3)]
    for width, rate, taps in [(256, 8, 16), (128, 8, 16), (64, 2, 4), (32, 2, 4)]:
        layers.append(nn.ConvTranspose1d(2 * width, width, taps, rate, (taps - rate) // 2))
        layers += [
            nn.Conv1d(width, width, size, dilation=dilation, padding=(size - 1) * dilation // 2)
            for size in (3, 7, 11)
            for dilation in (1, 3, 5)
        ]
    model = nn.Sequential(*layers, nn.Conv1d(32, 1, 7, padding=3)).cuda()
    train(model, [torch.randn(16, 80, 32, device="cuda")] * 3)


def benchmark() -> None:
    torch.backends.cudnn.benchmark = True
    train(small(), [images(4, 32)] * 3)


def tf32() -> None:
    train(small(), [images(4, 32)] * 3, half=False)


def no_tf32() -> None:
    torch.backends.cudnn.allow_tf32 = False
    tf32()


def compiled() -> None:
    train(torch.compile(small()), [images(4, 32)] * 3)


def distributed() -> None:
    """For torchrun. Each rank has a batch size of its own."""
    torch.distributed.init_process_group("gloo")
    batch = images(3 + torch.distributed.get_rank(), 32)
    train(nn.parallel.DistributedDataParallel(small()), [batch] * 3)
    torch.distributed.destroy_process_group()


def varying() -> None:
    model = nn.Sequential(nn.Conv1d(80, 128, 5, padding=2), nn.Conv1d(128, 128, 3, 2)).cuda()
    train(model, (torch.randn(4, 80, length, device="cuda") for length in (200, 731, 415)))


def gradients() -> None:
    """Rounding to bf16 leaves 0.17% of a gradient's norm, so twice that is a fault."""
    shapes = set()
    model = stock("mobilenet_v2")
    for layer in model.modules():
        if isinstance(layer, nn.Conv2d) and layer.kernel_size == (1, 1):
            layer.register_forward_hook(lambda _, x, y: shapes.add((x[0].shape, y.shape)))
    model(images(49))
    errors = []
    for pair in sorted(shapes):
        x, dy = (torch.randn(shape, device="cuda").bfloat16() for shape in pair)
        x, dy = (tensor.to(memory_format=torch.channels_last) for tensor in (x, dy))
        layer = nn.Conv2d(x.shape[1], dy.shape[1], 1, bias=False, device="cuda", dtype=x.dtype)
        layer(x).backward(dy)
        exact = torch.einsum("nkhw,nchw->kc", dy.double(), x.double())
        errors.append(float((layer.weight.grad.flatten(1) - exact).norm() / exact.norm()))
    wrong = sum(error > 0.0034 for error in errors)
    print(f"{wrong} of {len(errors)} pointwise gradients are wrong; the worst by {max(errors):.2%}")
    sys.exit(wrong > 0)


def main() -> None:
    models = (mobilenet, resnet, hifigan, gradients)
    habits = (benchmark, tf32, no_tf32, compiled, distributed, varying)
    programs = {run.__name__: run for run in (*models, *habits)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", choices=programs)
    programs[parser.parse_args().program]()


if __name__ == "__main__":
    main()
