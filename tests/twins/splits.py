"""Every split of a tiny sequence, listed one by one in exact fractions."""

from collections import Counter
from fractions import Fraction
from itertools import combinations

LEARNERS = ["pessimistic", "optimistic", "first", "last", "max_overfit"]


def error_vectors(up, down, neutral_errors=0, neutral_correct=0):
    """For each rule, 1 for each object that it gets wrong. The `up` objects come first."""
    ups = [g for g, count in enumerate(up) for _ in range(count)]
    downs = [g for g, count in enumerate(down) for _ in range(count)]
    neutral = [1] * neutral_errors + [0] * neutral_correct
    return [
        [int(g < p) for g in ups] + [int(g >= p) for g in downs] + neutral
        for p in range(len(up) + 1)
    ]


def choose(vectors, train, learner, costs=None):
    size = len(vectors[0])
    costs = costs or [1] * size
    total = [sum(vector) for vector in vectors]
    seen = [sum(costs[i] * vector[i] for i in train) for vector in vectors]
    preference = {
        "first": lambda p: (-seen[p], -p),
        "last": lambda p: (-seen[p], p),
        "pessimistic": lambda p: (-seen[p], total[p], p),
        "optimistic": lambda p: (-seen[p], -total[p], p),
        "max_overfit": lambda p: (
            Fraction(total[p] - seen[p], size - len(train)) - Fraction(seen[p], len(train)),
            p,
        ),
    }
    return max(range(len(vectors)), key=preference[learner])


def all_splits(vectors, train_size, learner):
    """The means, each rule's chance, and the law of the overfitting."""
    size = len(vectors[0])
    splits = list(combinations(range(size), train_size))
    weight = Fraction(1, len(splits))
    choice, law, ccv = [Fraction(0)] * len(vectors), Counter(), Fraction(0)
    for train in splits:
        p = choose(vectors, train, learner)
        seen = sum(vectors[p][i] for i in train)
        test_rate = Fraction(sum(vectors[p]) - seen, size - train_size)
        choice[p] += weight
        ccv += weight * test_rate
        law[test_rate - Fraction(seen, train_size)] += weight
    eof = sum(delta * mass for delta, mass in law.items())
    return {"ccv": ccv, "eof": eof, "train_error": ccv - eof, "choice": choice, "law": law}


def random_groups(rng, most_objects=11):
    """Arguments for a tiny sequence, with ties, empty groups and neutral objects."""
    while True:
        groups, largest = rng.integers(0, 7), rng.integers(1, 4)
        up, down = rng.integers(0, largest + 1, (2, groups)).tolist()
        neutral = (rng.integers(0, 3, 2) * rng.integers(0, 2)).tolist()
        if 2 <= sum(up + down + neutral) <= most_objects:
            return up, down, *neutral
