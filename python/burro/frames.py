"""A pandas frame as a CSV file from which Burro reads back every cell, with nothing left to guess."""
import itertools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy
import pandas

from .data import as_array, as_list, is_frame
from .programs import InputError

# The keys of a unit's data that say how such a file is written.
DIALECT = {"header": True, "separator": ",", "typed": True}

_CELLS_AT_ONCE = 1 << 17
_DATES = {"datetime64", "datetime", "date", "time"}
_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"}


def _kind(column: "pandas.Series[Any]") -> str:
    return pandas.api.types.infer_dtype(column)


def _holds_numbers(column: "pandas.Series[Any]") -> bool:
    return _kind(column) in _NUMBERS | {"timedelta64", "timedelta"}


def _holds_words(column: "pandas.Series[Any]") -> bool:
    return not _holds_numbers(column) and _kind(column) not in _DATES | {"period"}


def _quoted(value: object) -> str:
    return '"' + str(value).replace('"', '""') + '"'


def _is_measured(column: "pandas.Series[Any]") -> bool:
    """Floats that are too many to be labels, and so need no spelling that a person would know."""
    if not isinstance(column.dtype, numpy.dtype) or column.dtype.kind != "f":
        return False
    return column.iloc[:1000].nunique() > 500 and not numpy.isinf(column.to_numpy()).any()


def _hexadecimal(frame: pandas.DataFrame) -> list[str]:
    """Each row's cells, as float.hex() spells them. Unlike decimals, NumPy can spell those all at once."""
    values = numpy.ascontiguousarray(frame.to_numpy(float)).ravel()
    bits = values.view(numpy.uint64)
    exponents = numpy.array([b"p%+d," % (max(biased, 1) - 1023) for biased in range(2048)])
    cells = numpy.empty(len(bits), [("start", "S5"), ("digits", "S13"), ("exponent", exponents.dtype)])
    top = (bits >> numpy.uint64(52)).astype(numpy.intp)
    cells["start"] = numpy.repeat([b"0x0.", b"0x1.", b"-0x0.", b"-0x1."], [1, 2047, 1, 2047])[top]
    digits = (bits << numpy.uint64(12)).astype(">u8").tobytes().hex().encode()
    cells["digits"] = numpy.frombuffer(digits, "S16")
    cells["exponent"] = exponents[top & 2047]
    cells[numpy.isnan(values)] = (b"", b"", b",")
    ends = numpy.full((len(frame), 1), ord("\n"), numpy.uint8)
    text = numpy.hstack([cells.view(numpy.uint8).reshape(len(frame), -1), ends]).tobytes()
    return text.translate(None, b"\0").decode().split(",\n")[:-1]


def _cells(column: "pandas.Series[Any]", as_words: bool) -> list[str]:
    kind = _kind(column)
    if kind == "complex":
        raise InputError(f"the column {column.name!r} holds complex numbers")
    if kind.startswith("timedelta"):
        column = pandas.to_timedelta(column).dt.total_seconds()
    elif kind == "period":
        column = column.dt.to_timestamp()
    cells = column.astype(object).tolist()  # a float32 becomes the double that equals it
    if as_words or not _holds_numbers(column):
        return ['""' if is_gap else _quoted(cell) for cell, is_gap in zip(cells, column.isna().tolist())]
    number = int if kind in ("integer", "boolean") else float
    return ["" if is_gap else str(number(cell)) for cell, is_gap in zip(cells, column.isna().tolist())]


def _check_headings(frame: pandas.DataFrame) -> None:
    if not frame.columns.is_unique:
        raise InputError(f"two columns are called {frame.columns[frame.columns.duplicated()][0]!r}")


def write(frame: pandas.DataFrame, path: Path, labels: object = None) -> None:
    """A first column without a heading numbers the rows, so that none is empty. Burro takes it for pandas' index."""
    _check_headings(frame)
    measured = {name for name in frame.columns if name != labels and _is_measured(frame[name])}
    runs = [(is_measured, list(names)) for is_measured, names in
            itertools.groupby(frame.columns, measured.__contains__)]
    block = max(1, _CELLS_AT_ONCE // max(1, len(frame.columns)))
    spelled = {name: _cells(frame[name], name == labels) for name in frame.columns if name not in measured}
    with open(path, "w", encoding="utf-8", newline="") as file:
        file.write(",".join(map(_quoted, ["", *frame.columns])) + "\n")
        for first in range(0, len(frame), block):
            rows = slice(first, first + block)
            parts = [list(map(str, range(len(frame))[rows]))]
            for is_measured, names in runs:
                parts += [_hexadecimal(frame.iloc[rows][names])] if is_measured else [spelled[n][rows] for n in names]
            file.write("\n".join(map(",".join, zip(*parts))) + "\n")


def _with_targets(frame: pandas.DataFrame, y: Any, names: list[Any] | None = None) -> tuple[Any, list[Any]]:
    """`y` names columns of the frame, or holds the targets row by row. Those get `names`, or else their own."""
    if y is None or isinstance(y, (str, int)) or (isinstance(y, list) and len(y) != len(frame)):
        for name in as_list(y):
            if name not in frame.columns:
                raise InputError(f"there is no column {name!r}, but {', '.join(map(repr, frame.columns[:20]))}")
        return frame, as_list(y)
    targets = pandas.DataFrame(y if isinstance(y, (pandas.Series, pandas.DataFrame)) else as_array(y))
    if len(targets) != len(frame):
        raise InputError(f"there are {len(frame)} samples, but {len(targets)} targets")
    names = names or [name if isinstance(name, str) else f"target_{name}" for name in targets.columns]
    targets = targets.set_axis(names, axis=1)
    return pandas.concat([frame.reset_index(drop=True), targets.reset_index(drop=True)], axis=1), names


def _name_columns(data: dict[str, Any], frame: pandas.DataFrame, targets: list[Any]) -> None:
    """Says what each column holds. They go by their numbers, since a heading may look like one."""
    numbers = {name: place + 2 for place, name in enumerate(frame.columns)}
    named = [*targets, *as_list(data.get("ignore")), *as_list(data.get("categories")), data.get("holdout_by")]
    for key in {"ignore", "categories", "numbers", "rebase"} & data.keys():
        data[key] = [numbers.get(name, name) for name in as_list(data[key])]
    for key, fits in ("categories", _holds_words), ("numbers", _holds_numbers):
        found = [numbers[name] for name in frame.columns if name not in named and fits(frame[name])]
        if found and "columns" not in data:
            data[key] = list(dict.fromkeys(data.get(key, []) + found))
    if targets:
        data["label"] = [numbers[name] for name in targets]


def write_data(data: dict[str, Any], loss: Any, standardizes: bool, folder: Path) -> dict[str, Any]:
    """Turns the frames of a unit's data into files and keys. Gives the values of the classes, if those have names."""
    name_of_loss = str(loss.get("name") if isinstance(loss, Mapping) else loss or "cross_entropy")
    has_classes = name_of_loss.lower().startswith(("cross", "bce"))
    frame, targets = _with_targets(data["x"], data.pop("y", data.pop("label", None)))
    _check_headings(frame)
    labels = targets[0] if len(targets) == 1 and has_classes else None
    if labels is not None and (_holds_words(frame[labels]) or _kind(frame[labels]) == "boolean"):
        data["label_names"] = True
    labels = labels if data.get("label_names") else None
    for key in "x", "test_x", "holdout_x":
        if is_frame(data.get(key)):
            table = frame if key == "x" else _with_targets(data[key], data.pop(key[:-1] + "y", None), targets)[0]
            write(table, folder / f"{key}.csv", labels)
            data[key] = f"{key}.csv"
    data.update(DIALECT)
    _name_columns(data, frame, targets)
    for stem, is_wanted in ("standardi", True), ("y_standardi", bool(targets) and not has_classes):
        if standardizes and is_wanted and stem + "se" not in data:
            data.setdefault(stem + "ze", True)
    return {} if labels is None else {str(value): value for value in frame[labels].dropna().astype(object).unique()}
