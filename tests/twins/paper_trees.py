"""Best-first trees by trying every cut of every leaf, in exact fractions."""

from fractions import Fraction
from itertools import pairwise


def majority(targets):
    return min(set(targets), key=lambda label: (-targets.count(label), label))


def lower_median(targets):
    return sorted(targets)[(len(targets) - 1) // 2]


def fit_tree(X, y, max_leaves, regression):
    """Return a function that predicts for one row."""
    X, y = [list(row) for row in X], list(y)
    rank = {v: Fraction(sum(2 * int(t < v) + int(t == v) for t in y), 2 * len(y)) for v in y}

    def value(rows):
        return (lower_median if regression else majority)([y[i] for i in rows])

    def loss(rows):
        guess = value(rows)
        return sum(abs(rank[y[i]] - rank[guess]) if regression else y[i] != guess for i in rows)

    leaves = [([], list(range(len(y))))]  # (the tests that lead to it, its rows), oldest first
    while len(leaves) < max_leaves:
        best_gain, best = 0, None
        for leaf in leaves:
            tests, rows = leaf
            for j in range(len(X[0])):
                for low, high in pairwise(sorted({X[i][j] for i in rows})):
                    cut = (low + high) / 2
                    left = [i for i in rows if X[i][j] <= cut]
                    right = [i for i in rows if X[i][j] > cut]
                    gain = loss(rows) - loss(left) - loss(right)
                    if gain > best_gain:
                        children = [
                            ([*tests, (j, cut, True)], left),
                            ([*tests, (j, cut, False)], right),
                        ]
                        best_gain, best = gain, (leaf, children)
        if best is None:
            break
        leaves.remove(best[0])
        leaves += best[1]

    def predict(x):
        for tests, rows in leaves:
            if all((x[j] <= cut) == side for j, cut, side in tests):
                return value(rows)

    return predict
