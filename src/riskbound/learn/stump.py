"""Exact cross-validation of the cut on one column, with a cost for each kind of error."""

import math
from typing import NamedTuple

import numpy as np

from riskbound.engines.contest import Floats, Ints, Sequence
from riskbound.engines.means import MeansPlan

#: The engine's bound on the probability mass lost to truncation.
TOLERANCE = 1e-4

# The engine takes whole-number costs, and its time grows with them.
_RATIOS = [(1, 1), (3, 2), *((k, 1) for k in (2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128))]


class StumpMeans(NamedTuple):
    """Means over all splits, and over the learners `first` and `last`."""

    #: Errors on the test part, scaled up to all rows: high rows below the cut, low rows above it.
    misses: float
    alarms: float
    #: How far their cost exceeds that of the best cut on all rows. It is never negative, since in
    #: each split the fitted cut does no better than that one on the test part.
    excess: float
    #: The probability of cutting below each group of tied values, or above them all.
    choice: Floats


def whole_costs(miss: float, alarm: float) -> tuple[int, int]:
    """Small whole numbers in about this ratio."""
    wanted = abs(math.log(miss / alarm))
    large, small = min(_RATIOS, key=lambda pair: abs(math.log(pair[0] / pair[1]) - wanted))
    return (large, small) if miss > alarm else (small, large)


def cut_errors(high: Ints, low: Ints) -> tuple[Ints, Ints]:
    """The misses and false alarms of each cut, from the high and low rows in each group."""
    misses, alarms = np.zeros((2, len(high) + 1), np.int64)
    np.cumsum(high, out=misses[1:])
    np.cumsum(low[::-1], out=alarms[-2::-1])
    return misses, alarms


class Stumps:
    """Cross-validates cuts on a fraction `train_size` of the rows; equal columns are done once."""

    def __init__(self, train_size: float) -> None:
        self._train_size = train_size
        self._known: dict[tuple[bytes, bytes, tuple[int, int]], StumpMeans] = {}

    def means(self, high: Ints, low: Ints, costs: tuple[int, int]) -> StumpMeans:
        """For the rule "high rows lie above the cut", fitted to the least cost of its errors."""
        if len(high) > 8:  # long patterns do not recur
            return self._compute(high, low, costs)
        key = high.tobytes(), low.tobytes(), costs
        if key not in self._known:
            self._known[key] = self._compute(high, low, costs)
        return self._known[key]

    def _compute(self, high: Ints, low: Ints, costs: tuple[int, int]) -> StumpMeans:
        misses, alarms = cut_errors(high, low)
        size = int(misses[-1] + alarms[0])
        train = min(max(int(self._train_size * size + 1e-9), 1), size - 1)
        sequence = Sequence(high, low, misses + alarms, size)
        first, last = (
            MeansPlan(sequence, train, learner, TOLERANCE, costs).run(threads=1)
            for learner in ("first", "last")
        )
        scale = size / (size - train) / 2
        missed = scale * (first.test_up_errors + last.test_up_errors)
        alarmed = scale * (first.test_down_errors + last.test_down_errors)
        least = (costs[0] * misses + costs[1] * alarms).min()
        excess = max(0.0, costs[0] * missed + costs[1] * alarmed - least)
        return StumpMeans(missed, alarmed, excess, (first.choice + last.choice) / 2)
