"""Burro's nets as scikit-learn's estimators."""
import math
import shutil
import tempfile
import weakref
from typing import Any

import numpy
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from .data import is_frame
from .run import Run
from .units import train


class _OwnRun(Run):
    """Its folder goes when it does, and a pickle holds the files."""

    def __init__(self, device: str, files: dict[str, bytes]) -> None:
        super().__init__(tempfile.mkdtemp(prefix="burro-"), device)
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)
        for name, contents in files.items():
            (self.folder / name).write_bytes(contents)

    def __reduce__(self) -> tuple[Any, ...]:
        files = [path for path in self.folder.iterdir() if path.suffix in (".json", ".safetensors")]
        return _OwnRun, (self.device, {path.name: path.read_bytes() for path in files})


class _Estimator(BaseEstimator):
    def __init__(self, hidden: str = "128n-silu-64n-silu", *, epochs: int | None = None, batch: int | None = None,
                 optimizer: str = "adamw", rate: float = 0.01, weight_decay: float | None = None,
                 random_state: Any = 0, device: str = "cpu", unit: dict[str, Any] | None = None) -> None:
        self.hidden = hidden
        self.epochs = epochs
        self.batch = batch
        self.optimizer = optimizer
        self.rate = rate
        self.weight_decay = weight_decay
        self.random_state = random_state
        self.device = device
        self.unit = unit

    def _inputs(self, X: Any, reset: bool) -> Any:
        """A frame keeps its words, dates and gaps. Anything else must be finite numbers."""
        if reset:
            self._headings = list(X.columns) if is_frame(X) else None
        else:
            check_is_fitted(self)
        if self._headings is None:
            return validate_data(self, X, reset=reset, dtype=[numpy.float64, numpy.float32])
        import pandas
        frame = X if is_frame(X) else pandas.DataFrame(check_array(X, dtype=None, ensure_all_finite=False))
        validate_data(self, X, reset=reset, skip_check_array=True)
        return frame.set_axis(self._headings, axis=1)

    def _train(self, x: Any, y: NDArray[Any], outputs: int, **keys: Any) -> None:
        check_consistent_length(x, y)
        batch = self.batch or min(max(32, 2 ** round(math.log2(len(y) / 100))), 256)
        epochs = self.epochs or max(10, min(100, round(1200 * batch / len(y))))
        # Few rows are soon overfitted.
        decay = min(max(0.15, 500 / len(y)), 3) if self.weight_decay is None else self.weight_decay
        is_seed = isinstance(self.random_state, (int, numpy.integer))
        keys.update(batch=batch, epochs=epochs, standardize=True, schedule="cosine",
                    optimizer={"name": self.optimizer, "rate": self.rate, "weight_decay": decay},
                    seed=self.random_state if is_seed else check_random_state(self.random_state).randint(2 ** 31))
        run = _OwnRun(self.device, {})
        train("-".join(filter(None, [self.hidden, f"{outputs}n"])), x, y, out=run.folder, device=self.device,
              progress=False, **{**keys, **(self.unit or {})})
        self.run_ = run

    def _outputs(self, X: Any) -> NDArray[numpy.float64]:
        x = self._inputs(X, reset=False)
        return self.run_.predict_proba(x, as_is=True).astype(numpy.float64)

    def _required(self, y: Any) -> Any:
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        return y


class Classifier(ClassifierMixin, _Estimator):
    """A net of the `hidden` layers and an output for each class. docs/python.md has the parameters."""

    def fit(self, X: Any, y: Any) -> "Classifier":
        x = self._inputs(X, reset=True)
        y = column_or_1d(check_array(self._required(y), dtype=None, ensure_2d=False, input_name="y"), warn=True)
        check_classification_targets(y)
        self.classes_, labels = numpy.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("there is only one class, and so nothing to tell apart")
        self._train(x, labels, len(self.classes_))
        return self

    def predict_proba(self, X: Any) -> NDArray[numpy.float64]:
        probabilities = self._outputs(X)
        return probabilities / probabilities.sum(1, keepdims=True)

    def predict(self, X: Any) -> NDArray[Any]:
        guesses = self._outputs(X).argmax(1)
        return numpy.asarray(self.classes_[guesses])


class Regressor(RegressorMixin, _Estimator):
    """A net of the `hidden` layers and an output for each target. docs/python.md has the parameters."""

    def fit(self, X: Any, y: Any) -> "Regressor":
        x = self._inputs(X, reset=True)
        y = check_array(self._required(y), dtype=numpy.float64, ensure_2d=False, input_name="y")
        self._shape = y.shape[1:]
        self._train(x, y, math.prod(self._shape), loss="l2", y_standardize=True)
        return self

    def predict(self, X: Any) -> NDArray[numpy.float64]:
        return self._outputs(X).reshape(-1, *self._shape)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
