"""Prints optimizer_weights.inc: where PyTorch takes a tiny net in five steps of each optimizer.

tests/pytorch/optimizer_weights.h gives the same net, data and starting weights to Burro.
"""

import json
import textwrap
from typing import Any

import torch
from torch import nn, optim

Settings = dict[str, Any]

BATCH = 4
STEPS = 5
SAMPLES = 6
CONSTANT: Settings = {"name": "constant"}

# The values of a unit's keys "optimizer" and "schedule". What they leave out has PyTorch's default.
CASES: list[tuple[Settings, Settings]] = [
    ({"name": "sgd", "rate": 0.1}, CONSTANT),
    ({"name": "sgd", "rate": 0.1, "momentum": 0.9, "weight_decay": 0.1}, CONSTANT),
    ({"name": "sgd", "rate": 0.1, "momentum": 0.9, "nesterov": True}, CONSTANT),
    ({"name": "adam", "rate": 0.02}, CONSTANT),
    ({"name": "adam", "rate": 0.02, "beta1": 0.8, "beta2": 0.9, "epsilon": 0.001, "weight_decay": 0.1}, CONSTANT),
    ({"name": "adamw", "rate": 0.02, "weight_decay": 0.1}, CONSTANT),
    ({"name": "rmsprop"}, CONSTANT),
    ({"name": "rmsprop", "alpha": 0.9, "epsilon": 0.001, "momentum": 0.5, "weight_decay": 0.1}, CONSTANT),
    ({"name": "adagrad", "rate": 0.05, "weight_decay": 0.1}, CONSTANT),
    ({"name": "adadelta"}, CONSTANT),
    ({"name": "sgd", "rate": 0.1, "momentum": 0.9}, {"name": "step", "every": 2, "factor": 0.25, "warmup": 3}),
    ({"name": "adamw", "rate": 0.05, "weight_decay": 0.1}, {"name": "cosine", "final_rate": 0.01, "warmup": 2}),
]


def formula(first: int, count: int) -> torch.Tensor:
    i = torch.arange(first, first + count, dtype=torch.float64)
    return ((7 * i * i + 13 * i) % 101 - 50) / 64


def float_tensors(net: nn.Module) -> dict[str, torch.Tensor]:
    return {name: tensor for name, tensor in net.state_dict().items() if tensor.is_floating_point()}


def starting_net() -> nn.Module:
    net = nn.Sequential(
        nn.Conv2d(1, 2, 2, bias=False), nn.BatchNorm2d(2), nn.PReLU(2), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(4, 3)
    ).double()
    first = 105
    for name, tensor in float_tensors(net).items():
        tensor.copy_(formula(first, tensor.numel()).reshape(tensor.shape) + (name in ("1.weight", "1.running_var")))
        first += tensor.numel()
    return net


def make_optimizer(net: nn.Module, settings: Settings) -> optim.Optimizer:
    options = {{"rate": "lr", "epsilon": "eps"}.get(key, key): value for key, value in settings.items()}
    if "beta1" in options:
        options["betas"] = (options.pop("beta1"), options.pop("beta2"))
    classes = (optim.SGD, optim.Adam, optim.AdamW, optim.RMSprop, optim.Adagrad, optim.Adadelta)
    by_name = {one.__name__.lower(): one for one in classes}
    return by_name[options.pop("name")](net.parameters(), **options)


def trained_values(optimizer_settings: Settings, schedule: Settings) -> list[float]:
    net = starting_net()
    optimizer = make_optimizer(net, optimizer_settings)
    after_epoch = after_step = None
    if schedule["name"] == "step":
        after_epoch = optim.lr_scheduler.StepLR(optimizer, schedule["every"], schedule["factor"])
    if schedule["name"] == "cosine":
        after_step = optim.lr_scheduler.CosineAnnealingLR(optimizer, STEPS, schedule["final_rate"])
    inputs = formula(0, SAMPLES * 15).reshape(SAMPLES, 1, 3, 5)
    batches = list(zip(inputs.split(BATCH), (torch.arange(SAMPLES) % 3).split(BATCH)))
    group = optimizer.param_groups[0]
    for step in range(STEPS):
        x, y = batches[step % len(batches)]
        optimizer.zero_grad()
        nn.functional.cross_entropy(net(x), y).backward()
        # The warm-up scales this step's rate only, since a scheduler works out each rate from the one before.
        rate = group["lr"]
        group["lr"] = rate * min(1, (step + 1) / schedule.get("warmup", 1))
        optimizer.step()
        group["lr"] = rate
        if after_step:
            after_step.step()
        if after_epoch and (step + 1) % len(batches) == 0:
            after_epoch.step()
    return [value for tensor in float_tensors(net).values() for value in tensor.flatten().tolist()]


def main() -> None:
    print("// Printed by optimizer_weights.py, which computes in float64.")
    for optimizer, schedule in CASES:
        values = ", ".join(f"{value:.6f}" for value in trained_values(optimizer, schedule))
        print(f'{{R"({json.dumps(optimizer)})",\n R"({json.dumps(schedule)})",')
        print(textwrap.fill(f"{{{values}}}}},", 120, initial_indent=" ", subsequent_indent="  "))


if __name__ == "__main__":
    main()
