"""What the tree and the rule list share: options, input, leaves and predictions."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from riskbound.core.checks import as_ratio, check_choice, check_count, check_fraction
from riskbound.core.errors import InputError
from riskbound.core.progress import progress_bar
from riskbound.core.text import one_line
from riskbound.engines.contest import Floats, Ints
from riskbound.engines.threads import Progress
from riskbound.learn.inputs import check_size
from riskbound.learn.search import Options, Search, Split, Table

#: The default `split_cost` grows with the root of the number of rows, from this many on.
_FEW_ROWS = 156


class Leaf(NamedTuple):
    """The training rows that end in one place: their number and their weight in each class."""

    counts: Ints
    totals: Floats

    @property
    def shares(self) -> Floats:
        """The weighted class shares, with one more row spread over all classes."""
        return (self.totals + 1 / len(self.totals)) / (self.totals.sum() + 1)

    def describe(self, classes: Any) -> str:
        """The class that it predicts, and how many of its training rows have it."""
        best = self.totals.argmax()
        return f"{one_line(classes[best])} ({self.counts[best]:,} of {self.counts.sum():,})"


class GreedyClassifier(ClassifierMixin, BaseEstimator):
    """A classifier that `Search` grows. A subclass says how, and where each row ends."""

    criterion: str
    train_size: float
    trend: float
    split_cost: float | None
    min_samples_leaf: int
    class_weight: Any
    leaves_: list[Leaf]
    _cost_per_root: float

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Grow the model. NaN in `X` is a missing value."""
        options = Options(
            check_choice("criterion", self.criterion, ("ccv", "training")),
            check_fraction("train_size", self.train_size, 0.5),
            _check_amount("trend", self.trend),
            check_count("min_samples_leaf", self.min_samples_leaf),
        )
        table, labels = validate_data(self, X, y, dtype=np.float64, ensure_all_finite="allow-nan")
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        check_size(len(table), table.shape[1], len(self.classes_))
        weights = self._class_weights(labels)[codes]
        if not weights.all():
            table, codes, weights = (rows[weights > 0] for rows in (table, codes, weights))
        weights /= weights.mean()
        if self.split_cost is None:
            cost = self._cost_per_root * (max(len(table), _FEW_ROWS) * (weights**2).mean()) ** 0.5
        else:
            cost = _check_amount("split_cost", self.split_cost)
        search = Search(Table(table), codes, len(self.classes_), weights, options)
        with progress_bar("Growing", None) as report:
            gains = self._grow(search, cost, report)
        importances = np.zeros(self.n_features_in_)
        for column, gain in gains:
            importances[column] += gain
        self.feature_importances_ = importances / (importances.sum() or 1)
        return self

    def apply(self, X: ArrayLike) -> Ints:
        """The number of the leaf or rule that decides each row, from 0 in the order printed."""
        check_is_fitted(self, "leaves_")
        table = validate_data(self, X, dtype=np.float64, ensure_all_finite="allow-nan", reset=False)
        return self._route(table)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The smoothed, weighted class shares of the training rows that end where each row does."""
        places = self.apply(X)
        return np.array([leaf.shares for leaf in self.leaves_])[places]

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The likeliest class of each row."""
        places = self.apply(X)
        return self.classes_[[leaf.totals.argmax() for leaf in self.leaves_]][places]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _class_weights(self, labels: NDArray[Any]) -> Floats:
        if self.class_weight is None:
            return np.ones(len(self.classes_))
        weights = compute_class_weight(self.class_weight, classes=self.classes_, y=labels)
        if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
            raise InputError(
                f"class_weight is {self.class_weight!r}; give weights of 0 or more, not all 0."
            )
        return weights

    def _grow(self, search: Search, cost: float, report: Progress) -> Iterable[tuple[int, float]]:
        """Set ``leaves_`` and the model. Returns the column and the gain of each cut kept."""
        raise NotImplementedError

    def _route(self, table: Floats) -> Ints:
        raise NotImplementedError


def gini_gain(split: Split) -> float:
    """What a split takes off the weighted squared error of the class shares, on its own rows."""
    low, high = split.low.totals, split.high.totals
    gap = low / low.sum() - high / high.sum()
    return float(gap @ gap / (1 / low.sum() + 1 / high.sum()))


def _check_amount(name: str, value: Any) -> float:
    if as_ratio(name, value) < 0:
        raise InputError(f"{name} is {value!r}; give a number of 0 or more.")
    return float(value)
