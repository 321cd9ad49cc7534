"""Trains net.py, which `burro show --torch` printed, as unit.json says. It takes SGD or Muon, and a constant rate.

Prints how far the weights have moved from start/, and how far they are from Burro's in end/. With an argument, it
also prints how far its loss and accuracy are from Burro's last ones on the test set, which must be the training set.
"""

import json
import runpy
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.optim._muon as muon
from safetensors.torch import load_file


def orthogonalized(x: torch.Tensor, coefficients: list[float], steps: int, eps: float) -> torch.Tensor:
    """PyTorch's iteration, but for its rounding to bf16."""
    a, b, c = coefficients
    x = x / x.norm().clamp(min=eps)
    for _ in range(steps):
        gram = x @ x.T
        x = a * x + (b * gram + c * gram @ gram) @ x
    return x


def optimizers_of(net: torch.nn.Module, settings: dict[str, Any]) -> tuple[list[Any], list[Any]]:
    """Gives them, and pairs of a tensor and the matrix that stands for it."""
    if settings.get("name") != "muon":
        return [torch.optim.SGD(net.parameters(), settings["rate"], settings["momentum"])], []
    muon._zeropower_via_newtonschulz = orthogonalized
    _first, *hidden, _last = [tensor for tensor in net.parameters() if tensor.dim() > 1]
    rest = [tensor for tensor in net.parameters() if all(tensor is not other for other in hidden)]
    matrices = [tensor.detach().flatten(1) for tensor in hidden]
    return [
        torch.optim.Muon(matrices, settings["rate"], adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, settings["rate"], (0.9, 0.99), settings["epsilon"], weight_decay=0.1),
    ], list(zip(hidden, matrices))


def main() -> None:
    unit = json.loads(Path("unit.json").read_text())
    net = runpy.run_path("net.py")["load"]("start/model.safetensors").double().train()
    x = torch.from_numpy(np.load("x.npy")).double() / (1 if "tokens" in net.__doc__ else 255)
    y = torch.from_numpy(np.load("y.npy")).long()
    settings = unit["optimizer"]
    optimizers, stand_ins = optimizers_of(net, settings)
    options = unit.get("loss", {})
    weights = torch.tensor(options["weights"]).double() if "weights" in options else None
    ignored = options.get("ignore", -100)
    loss = torch.nn.CrossEntropyLoss(weights, ignore_index=ignored, label_smoothing=options.get("label_smoothing", 0))
    for inputs, labels in unit["epochs"] * list(zip(x.split(unit["batch"]), y.split(unit["batch"]))):
        net.zero_grad()
        loss(net(inputs), labels).backward()
        torch.nn.utils.clip_grad_norm_(net.parameters(), settings["clip"])
        for tensor, matrix in stand_ins:
            matrix.grad = tensor.grad.flatten(1)
        for optimizer in optimizers:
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
