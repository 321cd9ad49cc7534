"""Prints how far net.py, given the cells of t.csv, is from `burro predict`'s predictions.npy."""

import csv
import runpy

import numpy as np
import torch


def main() -> None:
    with open("t.csv", encoding="utf-8", newline="") as file:
        table = {column[0]: column[1:] for column in zip(*csv.reader(file))}
    module = runpy.run_path("net.py")
    outputs = module["load"]("out/model.safetensors")(module["encode"](table))
    print(f"{(outputs.flatten() - torch.from_numpy(np.load('predictions.npy')).flatten()).abs().max().item():.9f}")


if __name__ == "__main__":
    main()
