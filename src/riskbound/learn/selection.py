"""A score for ``SelectKBest``: how well one cut on each column does on new rows."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_X_y

from riskbound.core.checks import Seed, check_fraction, check_jobs, check_rng
from riskbound.core.errors import InputError
from riskbound.core.progress import progress_bar
from riskbound.cutpoints.criteria import Criterion
from riskbound.cutpoints.settings import Settings
from riskbound.cutpoints.validation import Splits, validate
from riskbound.engines.contest import Floats
from riskbound.engines.groups import Groups, tied_groups
from riskbound.engines.threads import run_jobs
from riskbound.learn.inputs import check_size
from riskbound.learn.stump import Stumps, cut_errors, whole_costs

#: On fewer rows the time goes to Python, which threads cannot share.
_THREADED_ROWS = 500
#: The exact time grows faster than the rows do, and here it meets that of sampling.
_EXACT_ROWS = 1000


def ccv_score(
    X: Any,
    y: ArrayLike,
    *,
    train_size: float = 0.5,
    rng: Seed = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Floats:
    """The balanced accuracy of a cut on each column, cross-validated exactly over all splits.

    0.5 is chance and 1 is perfect, however rare a class is. Each split fits the cut with errors
    weighted by about the inverse class sizes. The direction is chosen once, on all rows, so noise
    scores a little over 0.5: rank with this, and report `riskbound.cutpoint`'s figures.

    Above 1,000 rows the scores are Monte Carlo means instead, made as by `riskbound.cutpoint`:
    over stratified splits that each choose the direction too.

    With several classes a column gets its mean score for one class against the rest. A row with
    a missing value counts as a coin toss for that column.

    Args:
        train_size: the fraction of the rows that trains in each split.
        rng: the seed for Monte Carlo.
        n_jobs: the number of threads; by default, all cores. It does not change the result.
        progress: whether long work draws a bar; by default, only in a terminal or a notebook.
    """
    stumps = Stumps(check_fraction("train_size", train_size, 0.5))
    threads, seed = check_jobs(n_jobs), int(check_rng(rng).integers(1 << 62))
    table, labels = check_X_y(
        X, y, accept_sparse="csc", dtype=np.float64, ensure_all_finite="allow-nan"
    )
    check_classification_targets(labels)
    classes = np.unique(labels)
    if len(classes) < 2:
        raise InputError("y has only one class; a score needs two or more.")
    rows, width = table.shape
    check_size(rows, width, len(classes))
    targets = [labels == label for label in (classes[1:] if len(classes) == 2 else classes)]

    def one_against_rest(x: Floats, is_positive: NDArray[np.bool_]) -> float:
        if is_positive.all() or not is_positive.any() or x.min() == x.max():
            return 0.5
        groups = tied_groups(x, is_positive)
        return _exact(groups, stumps) if rows <= _EXACT_ROWS else _sampled(groups, train_size, seed)

    def score(j: int) -> float:
        x = table[:, j] if isinstance(table, np.ndarray) else table[:, [j]].toarray().ravel()
        known = ~np.isnan(x)
        mean = sum(one_against_rest(x[known], target[known]) for target in targets) / len(targets)
        return 0.5 + (mean - 0.5) * np.count_nonzero(known) / rows

    with progress_bar("Scoring columns", progress) as report:
        threads = threads if rows >= _THREADED_ROWS else 1
        return np.array(list(run_jobs(score, range(width), threads=threads, progress=report)))


def _exact(groups: Groups, stumps: Stumps) -> float:
    _, high, low = groups
    misses, alarms = cut_errors(high, low)
    n_high, n_low = int(misses[-1]), int(alarms[0])
    losses = misses * n_low + alarms * n_high
    if losses.min() > 2 * n_high * n_low - losses.max():
        high, low, n_high, n_low = low, high, n_low, n_high
    means = stumps.means(high, low, whole_costs(n_low, n_high))
    return 1 - (means.misses / n_high + means.alarms / n_low) / 2


def _sampled(groups: Groups, train_size: float, seed: int) -> float:
    settings = Settings(Criterion("youden"), train_size=train_size, method="monte-carlo")
    sizes = settings.train_sizes(int(groups.positives.sum()), int(groups.negatives.sum()))
    if sizes is None:
        return 0.5
    result = validate(Splits(groups, sizes, settings), np.random.default_rng(seed), 1, False)
    return (1 + result.means.youden) / 2
