"""Large tables that stand in for populations: a sample is drawn, and the other rows give the risk.

The split into a design half and a held-out half was fixed before any bound was computed.
"""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

DESIGN = ("spambase", "wine_white", "credit_data", "mammography")
HELD_OUT = ("magic", "adult", "mushroom", "page_blocks")
DESIGN_REGRESSION, HELD_OUT_REGRESSION = "abalone", "cps1988_wage"


@cache
def load(data: Path, name: str) -> tuple[np.ndarray, np.ndarray]:
    """The features and the outcome of one table."""
    folder = "populations" if name in DESIGN + HELD_OUT else "regression"
    table = pd.read_csv(data / folder / f"{name}.csv.gz")
    y = table.pop("target").to_numpy()
    return np.ascontiguousarray(table.to_numpy(float)), y


@cache
def population(data: Path, name: str, form: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Features, outcome and each row's group, for a table in one of these forms.

    "rows": as it is. "classes": a numeric outcome cut at its quartiles. "visits": each row becomes
    2 to 8 noisy measurements of one case. "clinics": groups of 5 to 25 rows, whose share of
    positives differs widely.
    """
    X, y = load(data, name)
    rng, groups = np.random.default_rng(0), np.arange(len(y))
    if form == "classes":
        y = np.searchsorted(np.quantile(y, [0.25, 0.5, 0.75]), y)
    elif form == "visits":
        groups = np.arange(3_000).repeat(rng.integers(2, 9, 3_000))
        rows = rng.permutation(len(y))[groups]
        X, y = X[rows] + 0.2 * X.std(axis=0) * rng.normal(size=X[rows].shape), y[rows]
    elif form == "clinics":
        rows = np.argsort(y + rng.normal(size=len(y)))
        X, y, groups = X[rows], y[rows], groups.repeat(rng.integers(5, 26, len(y)))[: len(y)]
    return X, y, groups
