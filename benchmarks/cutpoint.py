"""`cutpoint` and `screen` against R's cutpointr and a plain NumPy resampling loop.

    python benchmarks/cutpoint.py [--data DIR] [PART...]

The parts are peers, cuts and scale; all by default. The first two need Rscript with cutpointr
(Debian: r-cran-cutpointr). DIR holds small/aSAH.csv and small/wdbc.csv.
"""

import argparse
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from timing import normal_classes, print_header, print_row, seconds, show_ratio, show_time

import riskbound as rb

RUNS = 1000
R_START = "suppressMessages(library(cutpointr)); d <- read.csv(file('stdin'));"
R_TIME = f"""{R_START}
run <- function(n) suppressMessages(cutpointr(d, x, y, metric = youden, boot_runs = n))
invisible(run(5)); cat(system.time(run({RUNS}))[['elapsed']])"""
R_CUTS = f"""{R_START}
for (s in split(d, d$case)) for (m in list(youden, accuracy)) cat(sprintf('%.17g', unlist(
  cutpointr(s$x, s$y, pos_class = 1, neg_class = 0, direction = '>=', metric = m, break_ties = c,
  silent = TRUE)$optimal_cutpoint)), '\\n')"""


def in_r(script, frame):
    table = frame.to_csv(index=False)
    done = subprocess.run(
        ["Rscript", "-e", script.replace(";\n", "\n")], input=table, text=True, capture_output=True
    )
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def numpy_bootstrap(x, y):
    """The mean out-of-bag Youden index of `RUNS` resamples, with the direction fixed."""
    rng, scores = np.random.default_rng(0), []
    order = np.argsort(x)
    is_positive = y[order] == 1
    for _ in range(RUNS):
        drawn = np.bincount(rng.integers(len(x), size=len(x)), minlength=len(x))
        ups, downs = np.cumsum(drawn * is_positive), np.cumsum(drawn * ~is_positive)
        called = np.arange(len(x)) > np.argmax(downs / downs[-1] - ups / ups[-1])
        held = drawn == 0
        scores.append(called[held & is_positive].mean() - called[held & ~is_positive].mean())
    return np.mean(scores)


def peers(_):
    print_header(
        "rows", "positives", "`cutpoint`", "method", "cutpointr", "ratio", "NumPy loop", "ratio"
    )
    for size, positives in [(100, 50), (100, 37), (1000, 500), (1000, 371), (10_000, 3701)]:
        x, y = normal_classes(size, positives=positives)
        ours = seconds(partial(rb.cutpoint, x, y))
        cells = [f"{size:,}", f"{positives:,}", show_time(ours), rb.cutpoint(x, y).method]
        in_cutpointr = float(in_r(R_TIME, pd.DataFrame({"x": x, "y": y})))
        for theirs in (in_cutpointr, seconds(partial(numpy_bootstrap, x, y))):
            cells += [show_time(theirs), show_ratio(theirs / ours)]
        print_row(*cells)


def cuts(data):
    samples = [normal_classes(30 + 7 * seed, seed=seed) for seed in range(60)]
    samples = [(np.round(x, 1 + i % 3), y) for i, (x, y) in enumerate(samples)]
    if data:
        asah, wdbc = (pd.read_csv(data / "small" / name) for name in ("aSAH.csv", "wdbc.csv"))
        samples += [(asah[m], asah.outcome == "Poor") for m in ("s100b", "ndka", "wfns", "age")]
        samples += [(wdbc[m], wdbc.diagnosis == "malignant") for m in wdbc.columns[:-1]]
    frames = (pd.DataFrame({"case": i, "x": x, "y": y * 1}) for i, (x, y) in enumerate(samples))
    lines, same = iter(in_r(R_CUTS, pd.concat(frames)).splitlines()), 0
    for x, y in samples:
        for criterion in ("youden", "accuracy"):
            ours = rb.cutpoint(x, y, criterion=criterion, direction=">=", confidence=None)
            tied = {*ours.tied_thresholds, np.inf if ours.threshold is None else ours.threshold}
            theirs = set(map(float, next(lines).split()))
            same += tied == theirs
            if tied != theirs:
                print(f"n = {len(x)}, {criterion}: ours {sorted(tied)}, cutpointr {sorted(theirs)}")
    print(f"The same set of optimal cuts as cutpointr in {same} of {2 * len(samples)} cases.")


def scale(data):
    def command(*arguments):
        program = Path(sys.executable).with_name("riskbound")
        return partial(subprocess.run, [program, *arguments], check=True, capture_output=True)

    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 10_000)))
    calls = {
        f"exact Youden, 240 rows, 97 positives, shift {shift}": partial(
            rb.cutpoint, *normal_classes(240, shift, 97), method="exact"
        )
        for shift in (1, 0)
    }
    calls["a million rows"] = partial(rb.cutpoint, *normal_classes(10**6, positives=370_001))
    calls["`screen`, 10,000 markers by 100 rows, 37 positives"] = partial(
        rb.screen_details, wide.assign(y=np.arange(100) < 37), "y"
    )
    if data:
        table = data / "small" / "aSAH.csv"
        calls["the command on aSAH"] = command(
            "cutpoint", table, "--target=outcome", "--marker=s100b"
        )
        calls["the command on aSAH"]()
    calls["`riskbound --help`"] = command("--help")
    print_header("call", "time")
    for name, call in calls.items():
        print_row(name, show_time(seconds(call, 2)))


if __name__ == "__main__":
    parts = {"peers": peers, "cuts": cuts, "scale": scale}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--data", type=Path)
    options = parser.parse_args()
    warm_up = pd.DataFrame(np.eye(8)).assign(y=[0, 1] * 4)
    rb.screen_details(warm_up, "y")
    for part in options.parts:
        parts[part](options.data)
        print()
