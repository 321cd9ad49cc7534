"""Trains net.py, which `burro show --torch` printed, as unit.json says. It takes SGD and a constant rate.

Prints how far the weights have moved from start/, and how far they are from Burro's in end/.
"""

import json
import runpy
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file


def main() -> None:
    unit = json.loads(Path("unit.json").read_text())
    net = runpy.run_path("net.py")["load"]("start/model.safetensors").double().train()
    x = torch.from_numpy(np.load("x.npy")).double() / (1 if "tokens" in net.__doc__ else 255)
    y = torch.from_numpy(np.load("y.npy")).long()
    settings = unit["optimizer"]
    optimizer = torch.optim.SGD(net.parameters(), settings["rate"], settings["momentum"])
    for inputs, labels in unit["epochs"] * list(zip(x.split(unit["batch"]), y.split(unit["batch"]))):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(net(inputs), labels).backward()
        torch.nn.utils.clip_grad_norm_(net.parameters(), settings["clip"])
        optimizer.step()
    for folder in ("start", "end"):
        tensors = load_file(f"{folder}/model.safetensors")
        print(f"{max((net.state_dict()[name] - tensor).abs().max().item() for name, tensor in tensors.items()):.9f}")


if __name__ == "__main__":
    main()
