"""Which layer of a netdef does what a PyTorch module or function does."""
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import nn
from torch.nn import functional


class Unfit(Exception):
    """It says what Burro lacks of an operation that it otherwise knows."""


class Layer(NamedTuple):
    text: str  # empty for an operation that only changes how values are viewed
    stem: str = ""  # of its name, if it has tensors


JOINS: dict[Any, str] = {operator.add: "add", torch.add: "add", "add": "add", "add_": "add", operator.mul: "mul",
                         torch.mul: "mul", "mul": "mul", torch.cat: "cat", torch.concat: "cat"}

# The module that takes the same arguments as the function or the method, after its input.
AS_MODULES: dict[Any, Callable[..., nn.Module]] = {
    **dict.fromkeys([functional.relu, torch.relu, "relu", "relu_"], nn.ReLU),
    **dict.fromkeys([torch.sigmoid, "sigmoid"], nn.Sigmoid),
    **dict.fromkeys([torch.tanh, "tanh"], nn.Tanh),
    **dict.fromkeys([torch.flatten, "flatten", torch.reshape, "reshape", "view", "squeeze"], lambda *_,
                    **__: nn.Flatten()),
    "contiguous": nn.Identity,
    functional.relu6: nn.ReLU6, functional.leaky_relu: nn.LeakyReLU, functional.elu: nn.ELU, functional.gelu: nn.GELU,
    functional.silu: nn.SiLU, functional.max_pool2d: nn.MaxPool2d, functional.avg_pool2d: nn.AvgPool2d,
    functional.adaptive_avg_pool2d: nn.AdaptiveAvgPool2d, functional.adaptive_max_pool2d: nn.AdaptiveMaxPool2d,
    functional.dropout: lambda p=0.5, *_, **__: nn.Dropout(p),
    functional.interpolate: lambda size=None, scale_factor=None, mode="nearest", *_, **__: nn.Upsample(
        size, scale_factor, mode),
    functional.pad: lambda pad, *_, **__: nn.ZeroPad2d(pad) if any(pad) else nn.Identity(),
}

_PLAIN: dict[type, str] = {nn.Identity: "", nn.ReLU: "relu", nn.ReLU6: "relu6", nn.SiLU: "silu", nn.Sigmoid: "sigmoid",
                           nn.Tanh: "tanh"}


def _require(module: nn.Module, **settings: object) -> None:
    for key, only in settings.items():
        if (value := getattr(module, key, only)) not in (only, (only, only)):
            raise Unfit(f"{key}={value!r}")


def _extent(sides: Any) -> str:
    height, width = sides if isinstance(sides, (tuple, list)) else (sides, sides)
    return f"{height}" if height == width else f"{height}x{width}"


def _braces(*options: object) -> str:
    return "{" + ",".join(map(str, filter(None, options))) + "}" if any(options) else ""


def _option(key: str, sides: Any, usual: Any) -> str:
    return f"{key}={_extent(sides)}" if _extent(sides) != _extent(usual) else ""


def _convolution(conv: nn.Conv2d | nn.ConvTranspose2d) -> Layer:
    _require(conv, padding_mode="zeros", output_padding=0)
    window, bias = _extent(conv.kernel_size), conv.bias is None and "nobias"
    if isinstance(conv, nn.ConvTranspose2d):
        _require(conv, dilation=1, groups=1)
        options = _braces(_option("stride", conv.stride, conv.kernel_size), _option("pad", conv.padding, 0), bias)
        return Layer(f"{conv.out_channels}ct{window}{options}", "convt")
    if conv.padding == "same" and not all(side % 2 for side in conv.kernel_size):
        raise Unfit("padding='same' and an even window")
    options = _braces(_option("stride", conv.stride, 1), isinstance(conv.padding, tuple) and _option("pad",
                                                                                                     conv.padding, 0),
                      _option("dilation", conv.dilation, 1), _option("groups", conv.groups, 1), bias)
    return Layer(f"{conv.out_channels}c{window}{'z' * (conv.padding == 'same')}{options}", "conv")


def _pool(pool: nn.MaxPool2d | nn.AvgPool2d) -> Layer:
    _require(pool, dilation=1, ceil_mode=False, count_include_pad=True, divisor_override=None, return_indices=False)
    options = _braces(_option("stride", pool.stride or pool.kernel_size, pool.kernel_size),
                      _option("pad", pool.padding, 0))
    return Layer(f"{'mp' if isinstance(pool, nn.MaxPool2d) else 'ap'}{_extent(pool.kernel_size)}{options}")


def _resizing(module: nn.Module, before: torch.Size, after: torch.Size) -> Layer:
    """An adaptive pool or an enlarging, whose blocks follow from the example's size."""
    small, large = (before, after) if isinstance(module, nn.Upsample) else (after, before)
    if len(before) != 4 or large[2] % small[2] or large[3] % small[3]:
        raise Unfit(f"a change of size from {tuple(before[2:])} to {tuple(after[2:])}")
    block = _extent((large[2] // small[2], large[3] // small[3]))
    if isinstance(module, nn.Upsample):
        _require(module, mode="nearest")
        return Layer(f"up{block}")
    letter = "m" if isinstance(module, nn.AdaptiveMaxPool2d) else "a"
    return Layer(f"g{letter}p" if after[2:] == (1, 1) else f"{letter}p{block}" * (block != "1"))


def _norm(norm: nn.Module, before: torch.Size) -> Layer:
    if isinstance(norm, nn.LayerNorm):
        _require(norm, elementwise_affine=True)
        if len(before) != 2:
            raise Unfit("an input that is not flat")
        return Layer("ln" + _braces(f"eps={norm.eps}", norm.bias is None and "nobias"), "ln")
    _require(norm, eps=1e-5, affine=True, track_running_stats=True)
    return Layer(f"gn{norm.num_groups}", "gn") if isinstance(norm, nn.GroupNorm) else Layer("bn", "bn")


def layer_for(module: nn.Module, before: torch.Size, after: torch.Size) -> Layer | None:
    """`before` and `after` are the shapes of the module's input and output. None if Burro has nothing like it."""
    if type(module) in _PLAIN:
        return Layer(_PLAIN[type(module)])
    if isinstance(module, (nn.Linear, nn.Flatten)):
        if len(after) != 2 or after[0] != before[0]:
            raise Unfit(f"an output of the shape {tuple(after)}, which is not flat")
        if isinstance(module, nn.Flatten):
            return Layer("")
        return Layer(f"{module.out_features}n{_braces(module.bias is None and 'nobias')}", "dense")
    if isinstance(module, (nn.Conv2d, nn.ConvTranspose2d)):
        return _convolution(module)
    if isinstance(module, (nn.MaxPool2d, nn.AvgPool2d)):
        return _pool(module)
    if isinstance(module, (nn.AdaptiveAvgPool2d, nn.AdaptiveMaxPool2d, nn.Upsample)):
        return _resizing(module, before, after)
    if isinstance(module, (nn.BatchNorm1d, nn.BatchNorm2d, nn.GroupNorm, nn.LayerNorm)):
        return _norm(module, before)
    if isinstance(module, nn.Dropout):
        return Layer(f"drop{{p={module.p}}}" if module.p else "")
    if isinstance(module, nn.LeakyReLU):
        return Layer(f"lrelu{{slope={module.negative_slope}}}")
    if isinstance(module, nn.GELU):
        return Layer("gelu" + _braces(module.approximate == "tanh" and "tanh"))
    if isinstance(module, nn.PReLU):
        _require(module, num_parameters=before[1])
        return Layer("prelu", "prelu")
    if isinstance(module, nn.ELU):
        _require(module, alpha=1.0)
        return Layer("elu")
    return None
