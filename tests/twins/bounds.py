"""The published bounds from their definitions, on explicit error vectors, in exact fractions."""

import math
from fractions import Fraction
from itertools import combinations, product


def comb(n, k):
    return math.comb(n, k) if 0 <= k <= n else 0


def tail_count(total, drawn, marked, most):
    """C(total, drawn) times the hypergeometric distribution function H."""
    hits = range(min(math.floor(most), marked) + 1)
    return sum(comb(marked, i) * comb(total - marked, drawn - i) for i in hits)


def family(vectors):
    """The distinct classifiers, each as the set of objects that it gets wrong."""
    return {frozenset(i for i, wrong in enumerate(vector) if wrong) for vector in vectors}


def precedes(a, b):
    return a < b and len(b - a) == 1


def limit(size, train_size, errors, epsilon):
    return Fraction(train_size, size) * (errors - epsilon * (size - train_size))


def connectivity(rules):
    """The paper's (a, u, q, n) for each classifier."""
    for a in rules:
        avoidable = set().union(*(a - b for b in rules if b < a))
        yield a, sum(precedes(a, b) for b in rules), len(avoidable), len(a)


def vapnik_chervonenkis(vectors, train_size, epsilon):
    size = len(vectors[0])
    worst = max(
        tail_count(size, train_size, n, limit(size, train_size, n, epsilon))
        for n in range(1, size + 1)
    )
    return Fraction(len(family(vectors)) * worst, comb(size, train_size))


def splitting_connectivity(vectors, train_size, epsilon):
    size = len(vectors[0])
    count = sum(
        tail_count(size - u - q, train_size - u, n - q, limit(size, train_size, n, epsilon))
        for _, u, q, n in connectivity(family(vectors))
    )
    return Fraction(count, comb(size, train_size))


def splitting_connectivity_ccv(vectors, train_size):
    size, total = len(vectors[0]), Fraction(0)
    for _, u, q, n in connectivity(family(vectors)):
        seen = Fraction((n - q) * (train_size - u), size - u - q) if n > q else 0
        total += comb(size - u - q, train_size - u) * (n - seen)
    return total / comb(size, train_size) / (size - train_size)


def sokolov(vectors, train_size, epsilon):
    size, rules, count = len(vectors[0]), family(vectors), 0
    sources = [s for s in rules if not any(precedes(a, s) for a in rules)]
    for a, u, _, n in connectivity(rules):
        most = limit(size, train_size, n, epsilon)
        count += min(
            sum(
                comb(b, i) * tail_count(size - u - b, train_size - u - i, n - b, most - i)
                for i in range(min(only_source, b) + 1)
            )
            for only_source, b in {(len(s - a), len(a - s)) for s in sources}
        )
    return Fraction(count, comb(size, train_size))


def guz(vectors, train_size):
    size, rules, always_wrong, always_right = len(vectors[0]), family(vectors), 0, 0
    for train in map(set, combinations(range(size), train_size)):
        fewest = min(len(a & train) for a in rules)
        best = [a for a in rules if len(a & train) == fewest]
        for i in set(range(size)) - train:
            always_wrong += all(i in a for a in best)
            always_right += all(i not in a for a in best)
    tested = (size - train_size) * comb(size, train_size)
    return Fraction(always_wrong, tested), 1 - Fraction(always_right, tested)


def rademacher(vectors, balanced):
    size, rules = len(vectors[0]), family(vectors)
    maxima = [
        max(sum(signs[i] for i in a) for a in rules)
        for signs in product((-1, 1), repeat=size)
        if not balanced or abs(sum(signs)) <= 1
    ]
    return Fraction(2 * sum(maxima), size * len(maxima))


def massart(vectors):
    radius = max(math.hypot(*vector) for vector in vectors)
    return 2 * radius * math.sqrt(2 * math.log(len(family(vectors)))) / len(vectors[0])


def mean_walk_maximum(groups):
    """Over all (place, maximum so far) of a walk of +-1 steps that is seen after each group."""
    paths = {(0, 0): 1}
    for steps in groups:
        moved = {}
        for (place, highest), count in paths.items():
            for ups in range(steps + 1):
                new = place + 2 * ups - steps
                key = new, max(highest, new)
                moved[key] = moved.get(key, 0) + count * comb(steps, ups)
        paths = moved
    return Fraction(sum(high * count for (_, high), count in paths.items()), 2 ** sum(groups))
