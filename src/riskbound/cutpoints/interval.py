"""An interval for the population's best cut, from the cuts that half of the rows would choose.

A cut fitted on half of a sample varies about as much as one fitted on a new sample, which the
spread over larger training sets does not. Its coverage is measured by simulation, not proved.
"""

import math

import numpy as np

from riskbound.core.progress import progress_bar
from riskbound.cutpoints.settings import Settings
from riskbound.cutpoints.validation import Splits
from riskbound.engines.groups import Groups

#: The exact law is used when it is this cheap, as a share of the validation's own budget.
_BUDGET_SHARE = 0.25


def threshold_interval(
    groups: Groups,
    low_is_positive: bool,
    boundary: int,
    settings: Settings,
    rng: np.random.Generator,
    threads: int | None,
    progress: bool | None,
) -> tuple[float, float]:
    """The interval around the rule at `boundary`; an end that the data do not fix is infinite.

    The low end is a quantile of the training value below the lowest best cut, and the high end of
    the value above the highest. Halves that choose the other direction count against both ends.
    """
    assert settings.confidence is not None
    halves = int(groups.positives.sum()) // 2, int(groups.negatives.sum()) // 2
    if not min(halves):
        return -math.inf, math.inf
    tail = (1 - settings.confidence) / 2
    splits = Splits(groups, halves, settings)
    plan = None
    if settings.method != "monte-carlo":
        plan = splits.exact_plan(_BUDGET_SHARE * settings.exact_seconds, tolerance=tail / 100)

    ends = []
    for upper in (False, True):
        fewest = upper != low_is_positive
        shares, total = np.zeros(len(groups.values) + 1), 0.0
        with progress_bar("Interval for the cut", progress) as report:
            options = {"fewest": fewest, "threads": threads, "progress": report}
            n_splits = splits.first_sample_size()
            for choices in plan.run(**options) if plan else splits.sample(n_splits, rng, **options):
                agrees = choices.low_is_positive == low_is_positive
                np.add.at(shares, choices.last if upper else choices.first, agrees * choices.weight)
                total += choices.weight.sum()
        inside = np.cumsum(shares if upper else shares[::-1]) >= (1 - tail) * (1 if plan else total)
        ends.append(int(inside.argmax()) if inside.any() else len(shares) - 1)

    padded = np.concatenate(([-np.inf], groups.values, [np.inf]))
    low, high = min(len(groups.values) - ends[0], boundary), max(ends[1], boundary)
    return float(padded[low]), float(padded[high + 1])
