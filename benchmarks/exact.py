"""Exact overfitting against Monte Carlo and, if given, the authors' program.

    python benchmarks/exact.py [--authors PATH_TO_THEIR_BUILD] [--shifts 1 0 3]

Two equal normal classes, l = 2L/3. There are two one-thread baselines of 100,000 splits:
`sample_splits`, which handles 64 splits at once, and a compiled loop over one split at a time.
"""

import argparse
import subprocess
import tempfile
import tracemalloc
from functools import cache, partial
from pathlib import Path

import numpy as np
from numba import njit
from timing import normal_classes, print_header, print_row, seconds, show_ratio, show_time

import riskbound as rb

SPLITS = 100_000
ROWS = [
    (rb.split_law, "pessimistic", 240),
    (rb.split_law, "pessimistic", 1_000),
    (rb.split_law, "pessimistic", 3_000),
    (rb.complete_cv, "last", 200),
    (rb.complete_cv, "last", 1_000),
    (rb.complete_cv, "last", 10_000),
    (rb.complete_cv, "pessimistic", 1_000),
    (rb.complete_cv, "pessimistic", 10_000),
    (rb.complete_cv, "last", 1_000_000),
]


@njit
def one_split_at_a_time(errors, train_size, n_splits, rng):
    """CCV of the pessimistic learner on a chain, by selection sampling."""
    size, total = len(errors) - 1, 0
    for _ in range(n_splits):
        needed, walk, lowest, chosen, downs = train_size, 0, 0, 0, 0
        for p in range(1, size + 1):
            taken = rng.random() * (size - p + 1) < needed
            step = taken * (errors[p] - errors[p - 1])
            needed, walk, downs = needed - taken, walk + step, downs + (step < 0)
            if walk < lowest or (walk == lowest and errors[p] >= errors[chosen]):
                lowest, chosen = walk, p
        total += errors[chosen] - lowest - downs
    return total / n_splits / (size - train_size)


@cache
def sequence_of(size, shift):
    return rb.ErrorSequence.from_sample(*normal_classes(size, shift))


@cache
def baselines(size, shift):
    sequence, rng = sequence_of(size, shift), np.random.default_rng(0)
    loop = partial(one_split_at_a_time, sequence.error_counts, 2 * size // 3, SPLITS, rng)
    return seconds(loop, 0.2), seconds(partial(rb.sample_splits, sequence, n_jobs=1), 0.2)


def peak_megabytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def compare_with_authors(program, size=240):
    sequence = sequence_of(size, 1)
    with tempfile.TemporaryDirectory() as folder:
        counts = " ".join(map(str, sequence.error_counts))
        Path(folder, "in.txt").write_text(f"{size} {2 * size // 3} 0 out.txt\n{counts}")
        command = [program, f"{folder}/", "in.txt"]
        theirs = seconds(partial(subprocess.run, command, check=True, capture_output=True))
        their_value = float(Path(folder, "out.txt").read_text())
    value = rb.split_law(sequence).overfit_probability(0.05)
    print(f"\nQ(0.05) at L = {size}: the authors' program {their_value}, split_law {value:.6f}")
    for n_jobs, name in ((None, "all cores"), (1, "one thread")):
        ours = seconds(partial(rb.split_law, sequence, n_jobs=n_jobs))
        print(f"{show_time(theirs)} against {show_time(ours)} ({name}): {theirs / ours:,.0f} times")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--authors", type=Path, help="the authors' program, built with -O3")
    parser.add_argument("--shifts", type=float, nargs="*", default=[1, 0, 3])
    options = parser.parse_args()
    baselines(20, 1)
    print_header(
        *("call", "L", "shift", "time", "peak memory"),
        *("split-by-split loop", "ratio", "`sample_splits`", "ratio"),
    )
    for shift in options.shifts:
        for function, learner, size in ROWS:
            function(sequence_of(20, 1), learner=learner)
            call = partial(function, sequence_of(size, shift), learner=learner, progress=False)
            try:
                time = seconds(call, 0.3)
                cells = [show_time(time), f"{peak_megabytes(call):.0f} MB"]
            except rb.TooLargeError:
                cells = ["refused", ""]
            for baseline in baselines(size, shift) if size <= 10_000 else ():
                cells += [show_time(baseline), show_ratio(baseline / time)]
            name = f"`{function.__name__}`, {learner}"
            print_row(name, f"{size:,}", f"{shift:g}", *cells, *[""] * (6 - len(cells)))
    if options.authors:
        compare_with_authors(options.authors.resolve())


if __name__ == "__main__":
    main()
