"""The calls that run work: a training unit, a search, or a sweep."""
import json
import os
import tempfile
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .data import LABELS_NAME, UnitFiles
from .programs import BurroWarning, call, flags
from .progress import ProgressBar
from .run import Run

if TYPE_CHECKING:
    import pandas

Folder = str | os.PathLike[str]

_SWEEP_KEYS = {"grid", "random", "trials", "swarm", "particles", "generations", "seeds", "folds", "measure", "halving",
               "leg_steps"}


def _folder_for(out: Folder | None, kind: str, name: str) -> Path:
    return Path(out if out is not None else f"burro-runs/{kind}-{name}").absolute()


def _run(unit: dict[str, Any], files: UnitFiles, out: Folder | None, progress: bool | None,
         **options: object) -> tuple[Path, Any]:
    folder = _folder_for(out, unit["kind"], files.write("unit.json", unit))
    with ProgressBar(progress) as bar:
        words = ["run", "unit.json", *flags(out=folder, json=True, progress_every=0.2, **options)]
        return folder, json.loads(call("burro", words, files.folder, bar.watch))


def _keep_labels(labels: dict[str, Any], folder: Path) -> None:
    if labels:
        plain = json.dumps(labels, default=lambda value: value.item() if hasattr(value, "item") else str(value))
        (folder / LABELS_NAME).write_text(plain, encoding="utf-8")


def train(net: str, x: Any = None, y: Any = None, *, out: Folder | None = None, device: str | None = None,
          fresh: bool = False, progress: bool | None = None, **keys: Any) -> Run:
    """Trains a net. `keys` are those of a training unit and of its data, side by side.

    `x` and `y` are arrays, tensors, frames or paths, and `y` may name columns of `x`. An interrupt saves, and the same
    call resumes. By default the run's folder is under burro-runs/, and is named after the data and the settings.
    """
    with tempfile.TemporaryDirectory(prefix="burro-") as scratch:
        files = UnitFiles(Path(scratch))
        folder, result = _run(files.unit({"net": net, "x": x, "y": y, **keys}), files, out, progress, device=device,
                              fresh=fresh)
    _keep_labels(files.labels, folder)
    if result["status"] == "diverged":
        warnings.warn(f"training diverged at step {result['diverged_step']}; try a lower rate", BurroWarning, 2)
    return Run(folder, device)


def _with_integers(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_integers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_integers(item) for item in value]
    return int(value) if isinstance(value, str) and value.isdigit() else value


def search(goal: str = "delay", *, out: Folder | None = None, device: str | None = None, fresh: bool = False,
           progress: bool | None = None, **keys: Any) -> dict[str, Any]:
    """Runs a Collatz unit with these keys, such as `start` and `count`. Gives its result, with Python's integers."""
    with tempfile.TemporaryDirectory(prefix="burro-") as scratch:
        result = _run({**keys, "kind": "collatz", "goal": goal}, UnitFiles(Path(scratch)), out, progress, device=device,
                      fresh=fresh)[1]
    return dict(_with_integers(result))


def sweep(net: str, x: Any = None, y: Any = None, *, out: Folder | None = None, device: str | list[str] | None = None,
          progress: bool | None = None, **keys: Any) -> "pandas.DataFrame":
    """As train(), with a sweep's keys too, such as `grid`. Gives the leaderboard, whose attrs["winner"] is a folder."""
    import pandas
    with tempfile.TemporaryDirectory(prefix="burro-") as scratch, ProgressBar(progress) as bar:
        files = UnitFiles(Path(scratch))
        campaign = {key: keys.pop(key) for key in _SWEEP_KEYS & keys.keys()}
        campaign.update(kind="sweep", unit=files.unit({"net": net, "x": x, "y": y, **keys}))
        folder = _folder_for(out, "sweep", files.write("sweep.json", campaign))
        call("burro-project", ["local", "sweep.json", *flags(project=folder, device=device)], files.folder, bar.watch)
    call("burro-project", ["export", "sweep", *flags(project=folder, out=folder / "export")])
    _keep_labels(files.labels, folder / "export")
    leaderboard = pandas.read_csv(folder / "export" / "leaderboard.csv")
    leaderboard.attrs["winner"] = str(folder / "export")
    return leaderboard
