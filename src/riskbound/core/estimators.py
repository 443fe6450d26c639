"""Handling a user's scikit-learn estimator, and the rows it is fitted on."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone


def seeded_clone(estimator: Any, seed: int) -> Any:
    """An unfitted copy in which `seed` fills each ``random_state`` that is None."""
    blank = clone(estimator)
    for name, value in blank.get_params().items():
        if name.rpartition("__")[2] == "random_state" and value is None:
            blank.set_params(**{name: seed})
    return blank


def take_rows(X: Any, rows: NDArray[np.intp]) -> Any:
    """Rows of an array, a sparse matrix, a DataFrame or a Series, by position."""
    return X.take(rows) if hasattr(X, "iloc") else X[rows]
