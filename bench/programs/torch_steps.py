"""usage: torch_steps.py plain|profiler STEPS

Trains a model so small that launches are all of its time, and prints the median milliseconds of a step. Under
torch.profiler it also prints how many kernels that found.
"""

import statistics
import sys
import time
from typing import Any

import torch
from torch import nn


def make_model() -> Any:
    front = [nn.Conv2d(3, 16, 3), nn.BatchNorm2d(16), nn.ReLU(), nn.AdaptiveAvgPool2d(4), nn.Flatten()]
    middle = [nn.Unflatten(1, (4, 64)), nn.TransformerEncoderLayer(64, 4, batch_first=True)]
    return nn.Sequential(*front, *middle, nn.Flatten(), nn.Linear(256, 10)).cuda()


def train(model: Any, steps: int) -> float:
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    images, labels = torch.randn(32, 3, 32, 32), torch.randint(10, (32,))
    seconds = []
    for _ in range(steps):
        start = time.perf_counter()
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(images.cuda()), labels.cuda()).backward()
        optimizer.step()
        seconds.append(time.perf_counter() - start)
    torch.cuda.synchronize()
    return 1000 * statistics.median(seconds)


def main(mode: str, steps: int) -> None:
    model = make_model()
    train(model, 20)
    if mode == "plain":
        with torch.cuda.nvtx.range("timed"):
            print(f"ms={train(model, steps)}")
        return
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profiler:
        print(f"ms={train(model, steps)}")
    work = [event.name for event in profiler.events() if event.device_type == torch.autograd.DeviceType.CUDA]
    print(f"kernels={sum(not name.startswith(('Memcpy', 'Memset')) for name in work)}")


main(sys.argv[1], int(sys.argv[2]))
