"""Runs modules that `burro show --torch` printed, and prints how far each one's outputs are from `burro predict`'s.

Usage: run_exported_nets.py IMAGES.idx FOLDER...
Each folder holds net.py, model.safetensors and predictions.npy.
"""

import runpy
import sys

import numpy as np
import torch

IDX_HEADER_BYTES = 16


def main(images_path: str, *folders: str) -> None:
    pixels = torch.from_numpy(np.fromfile(images_path, dtype=np.uint8, offset=IDX_HEADER_BYTES))
    for folder in folders:
        net = runpy.run_path(f"{folder}/net.py")["load"](f"{folder}/model.safetensors")
        predictions = torch.from_numpy(np.load(f"{folder}/predictions.npy"))
        with torch.no_grad():
            outputs = net(pixels.reshape(len(predictions), -1) / (1 if "tokens" in net.__doc__ else 255))
        if "Gives logits" in net.__doc__:
            outputs = outputs.softmax(dim=1)
        print(f"{(outputs.flatten(1) - predictions.flatten(1)).abs().max().item():.9f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
