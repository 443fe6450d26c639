"""What the benchmarks share: a timer, a table printer and model data."""

from time import perf_counter

import numpy as np


def seconds(call, budget=0.5):
    """The median time of `call` over repeats within `budget` seconds; one run if it is longer.

    Warm the call up first on a small input, so that a single run does not time the compiler.
    """
    times = []
    while sum(times) < budget:
        start = perf_counter()
        call()
        times.append(perf_counter() - start)
    return float(np.median(times))


def show_time(value):
    """Seconds or milliseconds, to three digits."""
    return f"{value:.3g} s" if value >= 0.9995 else f"{value * 1000:.3g} ms"


def show_ratio(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def print_header(*names):
    print_row(*names)
    print("|" + "---|" * len(names))


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def normal_classes(size, shift=1.0, positives=None, seed=0):
    """Rows of N(0, 1) and of N(shift, 1), half of each by default, in random order."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(size) < (size // 2 if positives is None else positives)
    return rng.normal(shift * y), y.astype(int)
