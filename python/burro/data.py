"""Turns the arguments of a call into the files and the keys of a unit."""
import hashlib
import json
import os
import sys
from collections.abc import Mapping
from glob import glob
from pathlib import Path
from typing import Any

import numpy
from numpy.typing import NDArray

from .programs import InputError

# The other arguments are keys of the unit itself. A test compares these with the unit's schema.
FILE_KEYS = {"x", "y", "test_x", "test_y", "holdout_x", "holdout_y", "text", "holdout_text", "tokens", "holdout_tokens",
             "columns"}
DATA_KEYS = FILE_KEYS | {
    "shape", "layout", "scale", "y_scale", "holdout", "folds", "fold", "holdout_by", "stratify", "holdout_seed",
    "standardize", "standardise", "y_standardize", "y_standardise", "test_as_is", "label_names", "label", "ignore",
    "categories", "numbers", "rebase", "missing", "date_order", "by_position", "typed", "encoding", "header",
    "separator", "context", "token_type"}
LABELS_NAME = "labels.json"
_RULES = ("pytorch", "xavier", "he")  # for random weights


def is_frame(value: object) -> bool:
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].DataFrame)


def is_path(value: object) -> bool:
    return isinstance(value, (str, os.PathLike))


def as_list(value: Any) -> list[Any]:
    return [] if value is None else list(value) if isinstance(value, (list, tuple)) else [value]


def as_array(value: Any) -> NDArray[Any]:
    if "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor):
        value = value.detach().cpu()
        value = (value.float() if value.is_floating_point() and value.element_size() < 4 else value).numpy()
    array: NDArray[Any] = numpy.asarray(value)
    if array.ndim == 0:
        raise InputError(f"expected an array, a tensor, a frame or a path, and not {type(value).__name__}")
    if array.dtype != object:
        return array
    return array.astype(str if all(isinstance(item, str) for item in array.flat) else float)


def save_array(value: Any, path: Path) -> str:
    numpy.save(path, as_array(value), allow_pickle=False)
    return path.name


def _plain(value: Any) -> Any:
    """For json.dumps(): NumPy's numbers and arrays, ranges and paths."""
    if isinstance(value, os.PathLike):
        return os.path.abspath(value)
    return value.tolist() if hasattr(value, "tolist") else list(value)


class UnitFiles:
    """Writes what a unit needs into a folder. `labels` are the values of a frame's classes, by their names."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.labels: dict[str, Any] = {}
        self._outside: list[str] = []

    def unit(self, keys: Mapping[str, Any]) -> dict[str, Any]:
        given = {key: value for key, value in {**keys, **keys.get("data", {})}.items() if value is not None}
        unit = {key: value for key, value in given.items() if key not in DATA_KEYS}
        data = {key: value for key, value in given.items() if key in DATA_KEYS}
        written: set[str] = set()
        if is_frame(data.get("x")):
            from .frames import write_data
            written = {key for key in FILE_KEYS if key.endswith("x") and is_frame(data.get(key))}
            starts_anew = isinstance(unit.get("init", "he"), str) and unit.get("init", "he") in _RULES
            self.labels = write_data(data, unit.get("loss"), starts_anew, self.folder)
        elif isinstance(data.get("y"), str) and is_path(data.get("x")) and not glob(data["y"]):
            data["label"] = data.pop("y")
        for key in (FILE_KEYS & data.keys()) - written:
            data[key] = self._file(data[key], key)
        if "init" in unit:
            unit["init"] = self._start(unit["init"])
        return {**unit, "kind": "train", "data": data}

    def write(self, name: str, description: Mapping[str, Any]) -> str:
        """Gives a name for the work, which changes with any setting or file."""
        (self.folder / name).write_text(json.dumps(description, default=_plain, sort_keys=True), encoding="utf-8")
        digest = hashlib.sha256()
        for path in sorted(self.folder.iterdir()):
            with open(path, "rb") as file:
                while block := file.read(1 << 20):
                    digest.update(block)
        for pattern in self._outside:
            for found in sorted({*glob(pattern), *glob(os.path.join(pattern, "*.safetensors"))}):
                digest.update(f"{os.path.getsize(found)} {os.path.getmtime(found)}".encode() * os.path.isfile(found))
        return digest.hexdigest()[:12]

    def _file(self, value: Any, key: str) -> Any:
        if is_path(value):
            self._outside.append(os.path.abspath(value))
            return self._outside[-1]
        if isinstance(value, list) and value and all(is_path(item) and glob(os.fspath(item)) for item in value):
            return [self._file(item, key) for item in value]
        return save_array(value, self.folder / f"{key}.npy")

    def _start(self, init: Any) -> Any:
        if isinstance(init, Mapping) and "from" in init:
            return {**init, "from": self._start(init["from"])}
        if isinstance(init, Mapping):
            from safetensors.numpy import save_file
            save_file({name: numpy.ascontiguousarray(as_array(value)) for name, value in init.items()
                       if not name.endswith("num_batches_tracked")}, str(self.folder / "init.safetensors"))
            return "init.safetensors"
        return init if init in _RULES else self._file(init, "init")
