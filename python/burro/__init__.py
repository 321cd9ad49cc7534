"""Burro from Python: train nets and search Collatz ranges, to the same bytes on any device."""
import importlib
from typing import TYPE_CHECKING

from .programs import BurroError, BurroWarning, InputError

if TYPE_CHECKING:
    from .estimators import Classifier, Regressor
    from .run import Run, load
    from .tokens import tokenize
    from .tracing import from_torch
    from .units import search, sweep, train

__all__ = ["BurroError", "BurroWarning", "Classifier", "InputError", "Regressor", "Run", "from_torch", "load", "search",
           "sweep", "tokenize", "train"]

# Each module is imported at its first use. Most need an extra, and the commands need not even NumPy.
_MODULES = {"Classifier": "estimators", "Regressor": "estimators", "Run": "run", "load": "run", "tokenize": "tokens",
            "from_torch": "tracing", "search": "units", "sweep": "units", "train": "units"}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'burro' has no attribute {name!r}")
    return getattr(importlib.import_module("." + _MODULES[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
