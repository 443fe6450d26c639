"""The intervals to beat, as one-sided upper limits. Each returns ``upper(confidence)``.

`losses(train, test)` fits the learner on the first rows, and returns its loss on each other row.
"""

import numpy as np
from scipy.special import betaincinv, ndtri, stdtrit


def hold_out(losses, n, rng, student=False):
    """Train on 2/3, then Clopper-Pearson, or Student's t, which is tighter on rank losses."""
    test, train = np.split(rng.permutation(n), [round(n / 3)])
    loss = losses(train, test)
    if student:
        error = loss.std(ddof=1) / np.sqrt(len(loss))
        return lambda level: loss.mean() + stdtrit(len(loss) - 1, level) * error
    wrong, right = loss.sum(), len(loss) - loss.sum()
    return lambda level: betaincinv(wrong + 1, right, level) if right else 1.0


def corrected_t(losses, n, rng, repeats=50):
    """Nadeau and Bengio's corrected resampled t, on random 90/10 splits."""
    n_test = round(n / 10)
    means = _split_means(losses, np.arange(n), n_test, repeats, rng)
    error = np.sqrt((1 / repeats + n_test / (n - n_test)) * means.var(ddof=1))
    return lambda level: means.mean() + stdtrit(repeats - 1, level) * error


def conservative_z(losses, n, rng, repeats=15, halvings=10):
    """Nadeau and Bengio's conservative Z: the variance comes from disjoint halves of the rows."""
    n_test = round(n / 10)
    centre = _split_means(losses, np.arange(n), n_test, repeats, rng).mean()
    squares = []
    for _ in range(halvings):
        halves = np.array_split(rng.permutation(n), 2)
        a, b = (_split_means(losses, half, n_test, repeats, rng).mean() for half in halves)
        squares.append((a - b) ** 2 / 2)
    return lambda level: centre + ndtri(level) * np.sqrt(np.mean(squares))


def nested_cv(losses, n, rng, k=5, repeats=10):
    """Nested cross-validation of Bates, Hastie and Tibshirani, with its bias correction."""
    all_inner, all_outer, terms = [], [], []
    for _ in range(repeats):
        fold = rng.permutation(n) % k
        for i in range(k):
            outer = losses(np.flatnonzero(fold != i), np.flatnonzero(fold == i))
            inner = np.concatenate(
                [
                    losses(np.flatnonzero((fold != i) & (fold != j)), np.flatnonzero(fold == j))
                    for j in range(k)
                    if j != i
                ]
            )
            terms.append((inner.mean() - outer.mean()) ** 2 - outer.var(ddof=1) / len(outer))
            all_inner.append(inner)
            all_outer.append(outer)
    inner, outer = np.concatenate(all_inner), np.concatenate(all_outer)
    naive = inner.std(ddof=1) / np.sqrt(n)
    error = np.clip(np.sqrt(max(0, (k - 1) / k * np.mean(terms))), naive, np.sqrt(k) * naive)
    centre = inner.mean() - (1 + (k - 2) / k) * (inner.mean() - outer.mean())
    return lambda level: centre + ndtri(level) * error


def _split_means(losses, rows, n_test, repeats, rng):
    orders = (rng.permutation(rows) for _ in range(repeats))
    return np.array([losses(order[n_test:], order[:n_test]).mean() for order in orders])
