"""What `cutpoint`'s confidence statements are built from, by refitting and by counting rows."""

import math
from fractions import Fraction

from twins.cutpoints import counts, fit, stratified_splits


def half_ends(rows, direction, tail, fixed_direction=False, **criterion):
    """The two quantiles over all stratified halves; None where too many choose the reverse.

    Each is given as the number of distinct values that lie under the cut.
    """
    values = sorted({x for x, _ in rows})
    labels = [y for _, y in rows]
    halves = stratified_splits(labels, sum(labels) // 2, (len(rows) - sum(labels)) // 2)
    lows, highs = [], []
    for train in halves:
        half = [rows[i] for i in train]
        for ends, upper in ((lows, False), (highs, True)):
            fewest = upper == (direction == ">=")
            rule = fit(half, direction if fixed_direction else "auto", fewest=fewest, **criterion)
            called = sum(counts(half, rule)[:2])
            if rule[0] != direction and 0 < called < len(half):
                continue
            ordered = sorted(x for x, _ in half)
            under = len(half) - called if direction == ">=" else called
            if upper:
                ends.append(values.index(ordered[under]) if under < len(half) else len(values))
            else:
                ends.append(values.index(ordered[under - 1]) + 1 if under else 0)
    needed = math.ceil((1 - Fraction(str(tail))) * len(halves))
    if len(lows) < needed:
        return None, None
    return sorted(lows, reverse=True)[needed - 1], sorted(highs)[needed - 1]


def rivalry(rows, cut, miss, both_directions, reach):
    """The three sums of `engines.rivals.rivalry` for the rule x >= cut, row by row."""
    values = sorted({x for x, _ in rows})
    weights = {1: miss, 0: miss - 1}

    def closeness(calls):
        gain = noise = 0
        for label, weight in weights.items():
            changes = [calls(x) - (x >= cut) for x, y in rows if y == label]
            gain += weight * sum(changes)
            spread = sum(c * c for c in changes) - sum(changes) ** 2 / (len(changes) + 2)
            noise += weight**2 * spread
        return max(0, 1 - gain**2 / noise / reach**2) ** 2 if noise else 1

    cuts = [*values, math.inf]
    chains = [[closeness(lambda x, t=t: x >= t) for t in cuts]]
    if both_directions:
        chains.append([closeness(lambda x, t=t: x < t) for t in cuts])
    steps = [sum(weights[y] ** 2 for x, y in rows if x == value) for value in values]
    counted = [(min(chain[j : j + 2]), step) for chain in chains for j, step in enumerate(steps)]
    return (
        sum(share * step for share, step in counted),
        sum(share * step**0.5 for share, step in counted),
        max(chains[1]) if both_directions else 0,
    )
