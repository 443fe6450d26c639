"""The best bound curve, by trying every non-decreasing one."""

from itertools import combinations_with_replacement


def misses(points, levels):
    """For each member, how many of its (cell, level, member) points lie above the curve."""
    return [
        sum(int(points[cell, top + 1 :, member].sum()) for cell, top in enumerate(levels))
        for member in range(points.shape[2])
    ]


def feasible_curves(points, allowed):
    n_cells, n_levels, _ = points.shape
    for levels in combinations_with_replacement(range(n_levels), n_cells):
        if all(m <= a for m, a in zip(misses(points, levels), allowed, strict=True)):
            yield levels
