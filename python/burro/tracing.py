"""A PyTorch module as a netdef and its weights, by torch.fx."""
import collections
import copy
import json
import os
import tempfile
from typing import Any

import numpy
import safetensors
import safetensors.numpy
import torch
from numpy.typing import NDArray
from torch import fx, nn

from .programs import InputError
from .run import Run
from .torch_layers import AS_MODULES, JOINS, Layer, Unfit, layer_for


class _Netdef:
    """A netdef's branches nest, so it is written from the output backwards. Those of a join begin at the nearest value
    that every path to them passes."""

    def __init__(self, module: nn.Module, example: torch.Tensor) -> None:
        try:
            self._traced = fx.symbolic_trace(copy.deepcopy(module).cpu().float().eval())
        except (fx.proxy.TraceError, TypeError) as error:
            raise InputError(f"torch.fx cannot trace the module: {error}") from error
        interpreter = fx.Interpreter(self._traced, garbage_collect_values=False)
        with torch.no_grad():
            self.output = interpreter.run(example.clone())
        if not isinstance(self.output, torch.Tensor):
            raise InputError(f"the module must give one tensor, and gives a {type(self.output).__name__}")
        self._values = interpreter.env
        self._passed: dict[fx.Node, list[fx.Node]] = {}  # by every path to a value, in order
        for node in self._traced.graph.nodes:
            paths = [self._passed[value] for value in self._inputs(node)]
            if not paths and self._passed and isinstance(self._values.get(node), torch.Tensor):
                raise self._refusal(node, "it has no layer for a tensor that does not come from the example")
            self._passed[node] = [same for same, *others in zip(*paths) if set(others) <= {same}] + [node]
        self._written: set[object] = set()
        self._counts: collections.Counter[str] = collections.Counter()
        self.modules: dict[str, str] = {}  # their names in PyTorch, by those of the layers with tensors
        first, *_, last = self._traced.graph.nodes
        self.text = self._chain(first, self._inputs(last)[0])

    def _inputs(self, node: fx.Node) -> list[fx.Node]:
        """Those that are tensors. Sizes and other numbers are taken as they are in the example."""
        nodes: list[fx.Node] = []
        fx.node.map_arg((node.args, node.kwargs), nodes.append)
        return [value for value in nodes if isinstance(self._values[value], torch.Tensor)]

    def _refusal(self, node: fx.Node, cause: str) -> InputError:
        what = type(self._traced.get_submodule(str(node.target))) if node.op == "call_module" else node.target
        return InputError(f"Burro cannot take {getattr(what, '__name__', what)} at {node.name}: {cause}")

    def _chain(self, begin: fx.Node, end: fx.Node) -> str:
        path = self._passed[end]
        return "-".join(filter(None, [self._step(node) for node in path[path.index(begin) + 1:]]))

    def _step(self, node: fx.Node) -> str:
        inputs = self._inputs(node)
        if node in self._written:
            raise self._refusal(node, "its output goes into branches that do not nest")
        self._written.add(node)
        if node.op != "call_module" and node.target in JOINS and len(inputs) > 1:
            kind = JOINS[node.target]
            axis = node.kwargs.get("dim", node.args[1] if len(node.args) > 1 else 0)
            if (kind == "cat" and axis != 1) or "alpha" in node.kwargs:
                raise self._refusal(node, "it joins only by channel, and with no factor")
            return f"{kind}({'|'.join(self._chain(self._passed[node][-2], value) for value in inputs)})"
        layer = self._layer(node, inputs)
        if layer.stem:
            if node.target in self.modules.values():
                raise self._refusal(node, "it is called twice, and layers cannot share their tensors")
            self._counts[layer.stem] += 1
            self.modules[f"{layer.stem}{self._counts[layer.stem]}"] = str(node.target)
        return layer.text

    def _layer(self, node: fx.Node, inputs: list[fx.Node]) -> Layer:
        layer = None
        if len(inputs) == 1 and (node.op == "call_module" or node.target in AS_MODULES):
            arguments, options = fx.node.map_arg((node.args[1:], node.kwargs), self._values.__getitem__)
            module = (self._traced.get_submodule(str(node.target)) if node.op == "call_module" else
                      AS_MODULES[node.target](*arguments, **options))
            try:
                layer = layer_for(module, self._values[inputs[0]].shape, self._values[node].shape)
            except Unfit as lack:
                raise self._refusal(node, f"it has no such layer with {lack}") from None
        if layer is None:
            raise self._refusal(node, "it has no such layer")
        return layer

    def tensors(self, module: nn.Module) -> dict[str, torch.Tensor]:
        """The module's own, by Burro's names."""
        return {f"{layer}.{part}": tensor for layer, name in self.modules.items()
                for part, tensor in module.get_submodule(name).state_dict().items() if part != "num_batches_tracked"}


def _check(netdef: _Netdef, weights: dict[str, NDArray[numpy.float32]], example: torch.Tensor) -> None:
    sides = list(example.shape[1:])
    shape = sides + [1, 1] if len(sides) == 1 else [1] * (3 - len(sides)) + sides
    with tempfile.TemporaryDirectory(prefix="burro-") as scratch:
        path = os.path.join(scratch, "traced.safetensors")
        safetensors.numpy.save_file(weights, path, {"net": netdef.text, "input_shape": json.dumps(shape), "loss": "l2"})
        run = Run(path, "cpu")
        ours = run.predict(example, logits=True, as_is=True).ravel()
        run.close()
    theirs = netdef.output.numpy().ravel()
    error = numpy.abs(ours - theirs).max() if ours.shape == theirs.shape else numpy.inf
    if not error <= 1e-3 * numpy.abs(theirs).max() + 1e-6:
        raise InputError(f"the outputs of {netdef.text} differ from the module's by up to {error:.3g}")


def from_torch(module: nn.Module, example: torch.Tensor) -> tuple[str, dict[str, NDArray[numpy.float32]]]:
    """Gives the `net` and the `init` for train(), once Burro has computed the module's outputs for this batch."""
    example = example.detach().cpu().float()
    netdef = _Netdef(module, example)
    weights = {name: tensor.cpu().float().contiguous().numpy().copy() for name,
               tensor in netdef.tensors(module).items()}
    _check(netdef, weights, example)
    return netdef.text, weights


def load_into(module: nn.Module, path: str) -> nn.Module:
    """Puts a model file's weights into the module that its net was traced from."""
    file: Any = safetensors.safe_open(path, "pt")
    channels, height, width = json.loads(file.metadata()["input_shape"])
    tensors = _Netdef(module, torch.zeros(2, channels, *[height, width] * (height * width > 1))).tensors(module)
    weights = {name: file.get_tensor(name) for name in file.keys()}
    if {name: value.shape for name, value in tensors.items()} != {name: value.shape for name, value in weights.items()}:
        raise InputError("the module has other tensors than the model; give the one that from_torch() was given")
    for name, tensor in tensors.items():
        tensor.copy_(weights[name])
    return module
