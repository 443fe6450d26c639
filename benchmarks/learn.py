"""The learners of riskbound.learn beside their peers: accuracy, size and time.

    python benchmarks/learn.py [--data DIR] [PART...]

The parts are trees, selection, noise, cutpoint, honesty and scale. The first two read
DIR/populations; trees also uses imodels and wittgenstein where they are installed.
"""

import argparse
import tracemalloc
import warnings
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.feature_selection import SelectKBest, f_classif, mutual_info_classif
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from timing import print_header, print_row, seconds, show_time

from riskbound.learn import CCVRuleClassifier, CCVTreeClassifier, CutpointClassifier, ccv_score

#: The populations in order of their rarer class's share, dealt alternately before any fit.
HALVES = {
    "design": ["mammography", "adult", "wine_white", "mushroom"],
    "held-out": ["page_blocks", "credit_data", "magic", "spambase"],
}
#: Training rows, and the samples drawn from each population.
REPEATS = {50: 40, 100: 40, 200: 40, 1000: 10}
TEST_ROWS = 3000
NOISE_COLUMNS, SELECTED = 20, 4

DEPTH_GRID = {"max_depth": [1, 2, 3, 4, 6], "min_samples_leaf": [1, 5, 10]}
PRUNING_GRID = {"ccp_alpha": [0.08, 0.04, 0.02, 0.01, 0.005, 0.0025, 0]}


class Ripper(BaseEstimator):
    """wittgenstein's RIPPER, with rules for the rarer class as the algorithm prescribes."""

    def fit(self, X, y):
        from wittgenstein import RIPPER

        self.rare_ = int(y.mean() < 0.5)
        self.model_ = RIPPER(random_state=0)
        self.model_.fit(X, y == self.rare_, pos_class=True)
        return self

    def predict(self, X):
        return np.where(self.model_.predict(X), self.rare_, 1 - self.rare_)


def learners():
    """Each learner; the first is the one that the others are compared with."""
    cart = DecisionTreeClassifier(random_state=0)
    balanced = DecisionTreeClassifier(random_state=0, class_weight="balanced")
    models = {
        "CART, depth and leaf size tuned": GridSearchCV(cart, DEPTH_GRID),
        "CART, pruning tuned": GridSearchCV(cart, PRUNING_GRID),
        "CART, default": cart,
        "CCV tree": CCVTreeClassifier(),
        "CCV tree, training criterion": CCVTreeClassifier(criterion="training"),
        "CCV tree, no trend": CCVTreeClassifier(trend=0),
        "CCV rules": CCVRuleClassifier(),
        "CCV rules, training criterion": CCVRuleClassifier(criterion="training"),
    }
    if find_spec("imodels"):
        from imodels import GreedyRuleListClassifier

        models["imodels greedy rule list"] = GreedyRuleListClassifier()
    if find_spec("wittgenstein"):
        models["wittgenstein RIPPER"] = Ripper()
    return models | {
        "CART, balanced, tuned": GridSearchCV(balanced, DEPTH_GRID, scoring="balanced_accuracy"),
        "CCV tree, balanced": CCVTreeClassifier(class_weight="balanced"),
    }


def model_size(model):
    """The leaves of a tree; for rules, their conditions and one for the default."""
    model = getattr(model, "best_estimator_", model)
    if hasattr(model, "get_n_leaves"):
        return model.get_n_leaves()
    if isinstance(model, CCVRuleClassifier):
        return 1 + sum(map(len, model.rules_))
    if isinstance(model, Ripper):
        return 1 + model.model_.ruleset_.count_conds()
    return 1 + sum("cutoff" in rule for rule in model.rules_)


def samples(args, noise_columns=0):
    """Training and test rows that do not overlap, with at least two training rows of each class."""
    for name in HALVES[args.half]:
        frame = pd.read_csv(args.data / "populations" / f"{name}.csv.gz")
        y, X = frame.pop("target").to_numpy(int), frame.to_numpy(float)
        for rows, repeats in REPEATS.items():
            for repeat in range(repeats):
                rng = np.random.default_rng([rows, repeat])
                order = rng.permutation(len(y))
                while np.bincount(y[order[:rows]], minlength=2).min() < 2:
                    order = rng.permutation(len(y))
                noise = rng.permuted(X[:, rng.integers(X.shape[1], size=noise_columns)], axis=0)
                table = np.hstack((X, noise))
                train, test = order[:rows], order[rows : rows + TEST_ROWS]
                key = {"population": name, "rows": rows, "repeat": repeat}
                yield key, (table[train], y[train]), (table[test], y[test])


def errors(model, X, y):
    wrong = model.predict(X) != y
    return {"error": wrong.mean(), "balanced": (wrong[y == 0].mean() + wrong[y == 1].mean()) / 2}


def compare(records, size_label):
    """Means over populations, and each difference from the first method with its paired error."""
    frame = pd.DataFrame(records)
    methods = list(frame.method.unique())
    for rows, part in frame.groupby("rows"):
        print(f"\n{rows:,} training rows\n")
        gap = "Difference (s.e.)"
        print_header("", "Error", gap, "Balanced error", gap, size_label, "Fit (CPU)")
        results = {m: own.set_index(["population", "repeat"]) for m, own in part.groupby("method")}
        for method in methods:
            own, cells = results[method], []
            for figure in ("error", "balanced"):
                gaps = (own[figure] - results[methods[0]][figure]).groupby("population")
                error = np.sqrt((gaps.sem() ** 2).sum()) / gaps.ngroups
                shown = f"{gaps.mean().mean():+.4f} ({error:.4f})"
                cells += [f"{own[figure].mean():.4f}", "" if method == methods[0] else shown]
            print_row(method, *cells, f"{own['size'].mean():.1f}", show_time(own.time.mean()))
    print("\nError in each population, at 200 rows or fewer\n")
    table = frame[frame.rows <= 200].pivot_table("error", "method", "population", sort=False)
    print_header("", *table.columns)
    for method, row in table.iterrows():
        print_row(method, *(f"{error:.4f}" for error in row))


def trees(args):
    models, records = learners(), []
    for key, train, test in samples(args):
        for method, blank in models.items():
            model, start = clone(blank), process_time()
            model.fit(*train)
            cost = {"time": process_time() - start, "size": model_size(model)}
            records.append({"method": method, **key, **cost, **errors(model, *test)})
    compare(records, "Size")


def selection(args):
    """SelectKBest, among the real columns and shuffled copies, before a logistic regression."""
    scores = {
        "f_classif": f_classif,
        "mutual_info_classif": partial(mutual_info_classif, random_state=0),
        "ccv_score": ccv_score,
    }
    records = []
    for key, (X, y), (X_test, y_test) in samples(args, NOISE_COLUMNS):
        for method, score in scores.items():
            start = process_time()
            kept = SelectKBest(score, k=SELECTED).fit(X, y).get_support()
            cost = {"time": process_time() - start, "size": kept[-NOISE_COLUMNS:].sum()}
            model = make_pipeline(StandardScaler(), LogisticRegression()).fit(X[:, kept], y)
            records.append(
                {"method": method, **key, **cost, **errors(model, X_test[:, kept], y_test)}
            )
    compare(records, "Noise columns kept")


def noise(args):
    """Which column the first cut takes: normal noise, or a binary one with a weak signal."""
    print_header(
        "P(y = 1) by the binary column", "Tree", "Takes the signal", "The noise", "Neither"
    )
    for shift in (0.1, 0.05, 0):
        for name, model in (
            ("CART", DecisionTreeClassifier(max_depth=1, random_state=0)),
            ("CCV tree", CCVTreeClassifier(max_depth=1)),
        ):
            taken = []
            for seed in range(1000):
                rng = np.random.default_rng(seed)
                signal = rng.integers(2, size=100)
                y = rng.random(100) < 0.5 + shift * (2 * signal - 1)
                X = np.column_stack((signal, rng.normal(size=100)))
                taken.append(model.fit(X, y).feature_importances_ > 0)
            shares = np.mean(taken, axis=0)
            cells = (f"{share:.0%}" for share in (*shares, 1 - shares.sum()))
            print_row(f"{0.5 - shift:g} or {0.5 + shift:g}", name, *cells)
    fits = [CCVTreeClassifier().fit(*generated(100, 10, "pure noise", seed)) for seed in range(300)]
    share = np.mean([fit.get_n_leaves() == 1 for fit in fits])
    print(f"\nOn 100 rows of 10 noise columns, {share:.0%} of 300 trees are a single leaf.")


def generated(rows, width, kind="usual", seed=0):
    """Normal columns, of which three carry the signal."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, width))
    score = X[:, 0] + abs(X[:, 1]) - X[:, 2] / 2 + rng.normal(size=rows)
    y = score > np.quantile(score, 0.99 if kind == "1% positives" else 0.6)
    if kind == "pure noise":
        y = rng.permutation(y)
    elif kind == "heavy ties":
        X = X.round()
    elif kind == "20% missing":
        X[rng.random(X.shape) < 0.2] = np.nan
    return X, y.astype(int)


def cutpoint(args):
    """The time of a fit, and whether the validated figure is the one that new rows give."""
    X, y = generated(1000, 20)
    inner = LogisticRegression()
    fits = {
        "TunedThresholdClassifierCV": lambda: TunedThresholdClassifierCV(inner).fit(X, y),
        "CutpointClassifier": lambda: CutpointClassifier(inner).fit(X, y),
        "Six logistic regressions alone": lambda: [clone(inner).fit(X, y) for _ in range(6)],
    }
    print_header("1,000 rows", "Fit")
    for name, fit in fits.items():
        fit()
        print_row(name, show_time(seconds(fit, 2)))


def honesty(args):
    """Whether `validated_` of a wrapped logistic regression is what new rows give."""
    print_header("100 rows", "Apparent", "Validated", "New rows", "Validated less new (s.e.)")
    for kind in ("usual", "pure noise"):
        figures = []
        for seed in range(300):
            X, y = generated(3100, 20, kind, seed)
            model = CutpointClassifier(LogisticRegression()).fit(X[:100], y[:100])
            new = 1 - 2 * errors(model, X[100:], y[100:])["balanced"]
            figures.append((model.cutpoint_.apparent.youden, model.validated_.youden, new))
        table = pd.DataFrame(figures)
        gap = table[1] - table[2]
        cells = (f"{mean:.3f}" for mean in table.mean())
        print_row(f"Youden index, {kind}", *cells, f"{gap.mean():+.3f} ({gap.sem():.3f})")


def scale(args):
    jobs = {
        "Tree": CCVTreeClassifier().fit,
        "Tree, balanced": CCVTreeClassifier(class_weight="balanced").fit,
        "Rules": CCVRuleClassifier().fit,
        "ccv_score": ccv_score,
    }
    for job in jobs.values():
        job(*generated(100, 5))
    kinds = ("usual", "pure noise", "heavy ties", "1% positives", "20% missing")
    cases = [(200, 20, "usual"), *((2000, 20, kind) for kind in kinds), (200, 5000, "usual")]
    print_header("Rows", "Columns", "Data", *jobs, "Tree's peak memory")
    for rows, width, kind in [*cases, (20_000, 20, "usual")]:
        sample = generated(rows, width, kind)
        times = [show_time(seconds(partial(job, *sample), 0.1)) for job in jobs.values()]
        tracemalloc.start()
        jobs["Tree"](*sample)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print_row(f"{rows:,}", f"{width:,}", kind, *times, f"{peak / 1e6:.1f} MB")


def main():
    parts = {part.__name__: part for part in (trees, selection, noise, cutpoint, honesty, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--data", type=Path)
    parser.add_argument("--half", choices=HALVES, default="held-out")
    args = parser.parse_args()
    # Five folds of a tiny class, and constant columns, make the peers warn.
    warnings.simplefilter("ignore")
    CCVTreeClassifier().fit(*generated(100, 5))
    for name in args.parts or parts:
        if name not in parts:
            parser.error(f"{name} is not a part; choose from {', '.join(parts)}")
        print(f"\n## {name}\n")
        if args.data is None and name in ("trees", "selection"):
            print("Skipped: give --data DIR.")
        else:
            parts[name](args)


if __name__ == "__main__":
    main()
