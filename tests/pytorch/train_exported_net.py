"""Trains net.py, which `burro show --torch` printed, as unit.json says. It takes SGD and a constant rate.

Prints how far the weights have moved from start/, and how far they are from Burro's in end/. With an argument, it
also prints how far its loss and accuracy are from Burro's last ones on the test set, which must be the training set.
"""

import json
import runpy
import sys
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
    options = unit.get("loss", {})
    weights = torch.tensor(options["weights"]).double() if "weights" in options else None
    ignored = options.get("ignore", -100)
    loss = torch.nn.CrossEntropyLoss(weights, ignore_index=ignored, label_smoothing=options.get("label_smoothing", 0))
    for inputs, labels in unit["epochs"] * list(zip(x.split(unit["batch"]), y.split(unit["batch"]))):
        optimizer.zero_grad()
        loss(net(inputs), labels).backward()
        torch.nn.utils.clip_grad_norm_(net.parameters(), settings["clip"])
        optimizer.step()
    for folder in ("start", "end"):
        tensors = load_file(f"{folder}/model.safetensors")
        print(f"{max((net.state_dict()[name] - tensor).abs().max().item() for name, tensor in tensors.items()):.9f}")
    if len(sys.argv) > 1:
        last = json.loads(Path("end/result.json").read_text())["epochs"][-1]
        outputs = net.eval()(x)
        hits = total = 0.0
        for guesses, labels in zip(outputs.argmax(1).split(unit["batch"]), y.split(unit["batch"])):
            counted = labels != ignored
            weight = float(counted.sum() if weights is None else weights[labels[counted]].sum())
            hits += weight * (guesses == labels)[counted].double().mean().item()
            total += weight
        print(f"{abs(loss(outputs, y).item() - last['test_loss']):.9f} {abs(hits / total - last['test_accuracy']):.9f}")


if __name__ == "__main__":
    main()
