"""A model in its folder: what train() gives, and load() finds again."""
import functools
import html
import json
import os
import tempfile
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy
from numpy.typing import NDArray

from .data import LABELS_NAME, as_list, is_frame, is_path, save_array
from .programs import InputError, call, flags
from .server import Server

if TYPE_CHECKING:
    import torch

    from .tokens import Tokenizer


class Run:
    """The first predict() or generate() puts the model on its device, where it stays until close()."""

    def __init__(self, folder: str | os.PathLike[str], device: str | None = None) -> None:
        self.folder = Path(folder).absolute()
        self.device = device
        self._server: Server | None = None

    def __fspath__(self) -> str:
        return str(self.folder)

    def __reduce__(self) -> tuple[Any, ...]:
        return Run, (self.folder, self.device)

    def __repr__(self) -> str:
        return f"burro.load({str(self.folder)!r})"

    def _repr_html_(self) -> str:
        with tempfile.TemporaryDirectory(prefix="burro-") as scratch:
            call("burro", ["show", str(self.folder), "--html=run.html"], Path(scratch))
            page = Path(scratch, "run.html").read_text(encoding="utf-8")
        return f'<iframe srcdoc="{html.escape(page)}" sandbox style="width: 100%; height: 40em; border: 0"></iframe>'

    @property
    def result(self) -> dict[str, Any]:
        """result.json. It is empty if the run has not finished."""
        return self._json("result.json")

    @property
    def history(self) -> list[dict[str, Any]]:
        """A row of metrics for each epoch. pandas.DataFrame() takes it."""
        return [{"epoch": number, **row} for number, row in enumerate(self.result.get("epochs", []), 1)]

    def predict(self, x: Any, **options: Any) -> NDArray[Any]:
        """Gives labels, or else numbers. `options` are those of `burro predict`, such as logits=True or as_is=True."""
        array, answer = self._predicted(x, options)
        return array if "classes" not in answer else self._classes(answer["classes"])[array.argmax(1)]

    def predict_proba(self, x: Any, **options: Any) -> NDArray[numpy.float32]:
        """Gives the probabilities of the classes, which are in the order of their numbers, or of their names' bytes."""
        return self._predicted(x, options)[0]

    def generate(self, prompt: str | Sequence[int], length: int = 100, stop: Any = None, **options: Any) -> Any:
        """Gives what follows the prompt, as text or as token numbers. `options` are those of `burro generate`."""
        if not isinstance(prompt, str):
            marks = [str(token) for token in as_list(stop)]
            return self._generated(" ".join(map(str, map(int, prompt))), length, marks, options)["tokens"]
        if self._tokenizer is None:
            answer = self._generated(prompt, length, as_list(stop), options)
            return answer.get("text", answer.get("tokens"))
        before = self._tokenizer.encode(prompt)
        marks = [" ".join(map(str, mark)) for mark in self._tokenizer.marks(as_list(stop))]
        after = self._generated(" ".join(map(str, before)), length, marks, options)["tokens"]
        return self._tokenizer.continuation(before, after, as_list(stop))

    def export(self, *, onnx: Any = None, hf: Any = None, tokenizer: Any = None) -> None:
        """Writes an ONNX file, or a folder for `transformers`."""
        call("burro", ["export", str(self.folder), *flags(onnx=onnx, hf=hf, tokenizer=tokenizer)])

    def to_torch(self, module: "torch.nn.Module | None" = None) -> "torch.nn.Module":
        """Gives a module that computes what predict() does. Or, given that of from_torch(), puts the weights there."""
        from .tracing import load_into
        with tempfile.TemporaryDirectory(prefix="burro-") as scratch:
            path = os.path.join(scratch, "model.safetensors")
            call("burro", ["export", str(self.folder), *flags(safetensors=path)])
            if module is not None:
                return load_into(module, path)
            names: dict[str, Any] = {"__name__": "burro_net"}
            exec(call("burro", ["show", str(self.folder), "--torch"]), names)
            net: torch.nn.Module = names["load"](path)
        vars(net).update({name: names[name] for name in ("encode", "CLASSES") if name in names})
        return net

    def close(self) -> None:
        if self._server is not None:
            self._server.close()

    def _json(self, name: str) -> dict[str, Any]:
        path = self.folder / name
        return dict(json.loads(path.read_text(encoding="utf-8"))) if path.is_file() else {}

    @functools.cached_property
    def _tokenizer(self) -> "Tokenizer | None":
        files = self._json("tokenizer_files.json").get("files")
        if files is None and not (self.folder / "tokenizer.json").is_file():
            return None
        from .tokens import Tokenizer
        return Tokenizer(files or Tokenizer.files_of(self.folder))

    @functools.cached_property
    def _headings(self) -> set[str | None]:
        return {column.get("heading") for column in self._json("columns.json").get("inputs", [])}

    @functools.cached_property
    def _labels(self) -> dict[str, Any]:
        return {unicodedata.normalize("NFC", name): value for name, value in self._json(LABELS_NAME).items()}

    def _classes(self, names: list[str]) -> NDArray[Any]:
        if self._labels.keys() >= set(names):
            return numpy.array([self._labels[name] for name in names])
        return numpy.arange(len(names)) if names == list(map(str, range(len(names)))) else numpy.array(names)

    def _running_server(self) -> Server:
        if self._server is None or not self._server.is_running():
            self._server = Server()
        return self._server

    def _generated(self, prompt: str, length: int, stop: list[str], options: dict[str, Any]) -> Any:
        if not prompt:
            raise InputError("the prompt is empty")
        server = self._running_server()
        with server.lock:
            return server.ask(["generate", str(self.folder),
                               *flags(prompt=prompt, length=length, stop=stop, device=self.device, **options)])

    def _predicted(self, x: Any, options: dict[str, Any]) -> tuple[NDArray[Any], dict[str, Any]]:
        server = self._running_server()
        with server.lock:
            if is_frame(x) and self._headings:
                from .frames import DIALECT, write
                inputs = [name for name in x.columns if str(name) in self._headings]
                write(x[inputs] if len(inputs) == len(self._headings) else x, server.folder / "x.csv")
                paths, options = ["x.csv"], {**DIALECT, **options}
            elif is_path(x) or (isinstance(x, list) and x and all(map(is_path, x))):
                paths = [os.path.abspath(path) for path in as_list(x)]
            else:
                paths = [save_array(x, server.folder / "x.npy")]
            answer = server.ask(["predict", str(self.folder), *paths,
                                 *flags(out="y.npy", device=self.device, **options)])
            return numpy.load(server.folder / "y.npy"), answer


def load(folder: str | os.PathLike[str], device: str | None = None) -> Run:
    """Finds the model in a run's folder, in a model file, or in the folder of a Hugging Face model."""
    if not os.path.exists(folder):
        raise InputError(f"{os.fspath(folder)}: there is no such file")
    return Run(folder, device)
