"""With `save`, writes a PyTorch model as start.safetensors. With `train`, trains it as unit.json says, with plain SGD.

It then prints how far its outputs have moved, and how far they are from those of Burro's end/, which net.py loads.
"""

import json
import runpy
import sys
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torch import nn


def loss_of(settings: dict[str, object]) -> nn.Module:
    options = {key: torch.tensor(value).double() for key, value in settings.items() if "weight" in key}
    if settings["name"] == "cross_entropy":
        return nn.CrossEntropyLoss(options["weights"], label_smoothing=settings["label_smoothing"])
    return nn.BCEWithLogitsLoss(**options) if settings["name"] == "bce" else nn.HuberLoss(delta=settings["delta"])


def main() -> None:
    torch.manual_seed(0)
    hidden = [layer for _ in range(5) for layer in (nn.Linear(4, 4), nn.Tanh())]
    net = nn.Sequential(nn.Linear(6, 4, bias=False), nn.BatchNorm1d(4), *hidden, nn.Linear(4, 3))
    if sys.argv[1] == "save":
        save_file(net.state_dict(), "start.safetensors")
        return
    unit = json.loads(Path("unit.json").read_text())
    x, y = (torch.from_numpy(np.load(name)).double() for name in ("x.npy", "y.npy"))
    mean, deviation = (y.mean(0), y.std(0, correction=0)) if unit["data"].get("y_standardize") else (0, 1)
    targets = y.long() if y.dim() == 1 else (y - mean) / deviation
    before = net.double().eval()(x)
    optimizer = torch.optim.SGD(net.train().parameters(), unit["optimizer"]["rate"])
    for inputs, wanted in unit["epochs"] * list(zip(x.split(unit["batch"]), targets.split(unit["batch"]))):
        optimizer.zero_grad()
        loss_of(unit["loss"])(net(inputs), wanted).backward()
        optimizer.step()
    after = net.eval()(x)
    burro = runpy.run_path("net.py")["load"]("end/model.safetensors").double()(x)
    print(f"{(after - before).abs().max().item():.9f} {(after * deviation + mean - burro).abs().max().item():.9f}")


if __name__ == "__main__":
    main()
