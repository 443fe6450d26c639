"""Slow, obvious twins of the learners' statistics: every split is listed."""

from itertools import combinations

import numpy as np


def all_splits(x, high, train, costs):
    """Mean test misses and alarms scaled to all rows, and how often each cut is chosen.

    Cut p calls the p lowest distinct values low. Ties go to the first cut, then to the last.
    """
    values = sorted(set(x))
    calls = np.array([[values.index(v) >= p for v in x] for p in range(len(values) + 1)])
    misses, alarms = high & ~calls, ~high & calls
    totals, choice, count = np.zeros(2), np.zeros(len(calls)), 0
    for rows in combinations(range(len(x)), train):
        test = np.ones(len(x), bool)
        test[list(rows)] = False
        losses = costs[0] * misses[:, ~test].sum(1) + costs[1] * alarms[:, ~test].sum(1)
        best = np.flatnonzero(losses == losses.min())
        for p in (best[0], best[-1]):
            totals += misses[p, test].sum(), alarms[p, test].sum()
            choice[p] += 1
            count += 1
    return *(totals / count * len(x) / (len(x) - train)), choice / count


def squared_error(codes, weights):
    """The weighted squared error of predicting each row's class by the class shares."""
    hot = np.eye(codes.max() + 1)[codes]
    return weights @ ((hot - np.average(hot, axis=0, weights=weights)) ** 2).sum(1)


def best_gain(x, codes, weights, min_rows):
    """The most that one cut takes off `squared_error`."""
    gains = [0.0]
    for value in set(x):
        sides = x <= value, x > value
        if min(side.sum() for side in sides) >= min_rows:
            left = sum(squared_error(codes[side], weights[side]) for side in sides)
            gains.append(squared_error(codes, weights) - left)
    return max(gains)


def read_rules(text, frame):
    """The label that a printed rule list gives each row, read as a person would."""
    labels = []
    for row in frame.to_dict("records"):
        for line in text.splitlines():
            condition, _, outcome = (
                line.removeprefix("else ").removeprefix("if ").rpartition(" then ")
            )
            code = condition.replace(" is missing", " != # ").replace(" is present", " == # ")
            phrases = []
            for phrase in filter(None, code.split(" and ")):
                name = next(word for word in phrase.strip("()").split() if word in row)
                phrases.append(phrase.replace("#", name).replace("missing", f"{name} != {name}"))
            if all(eval(phrase, {}, row) for phrase in phrases):
                labels.append(outcome.removeprefix("always ").split()[0])
                break
    return labels
