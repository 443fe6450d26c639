"""Seconds for one bound of 2,000 fits: logistic regression on 200 rows of 30 columns."""

import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

from sklearn.datasets import load_breast_cancer
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import riskbound as rb


def timed(label, function, *args, **options):
    started = perf_counter()
    function(*args, **options)
    print(f"| {label} | {perf_counter() - started:.2f} |", flush=True)


class Idle(DummyClassifier):
    """Does next to nothing, so that the time left is `risk_bound`'s own."""

    def fit(self, X, y):
        self.y_ = y[:1]

    def predict(self, X):
        return self.y_.repeat(len(X))


def main():
    frame = load_breast_cancer(as_frame=True).frame.sample(200, random_state=0)
    X, y = frame.drop(columns="target").to_numpy(), frame["target"].to_numpy()
    model, bound = make_pipeline(StandardScaler(), LogisticRegression()), rb.risk_bound
    print("| call | seconds |\n|---|---|")
    timed("a learner that does nothing", bound, Idle(), X, y)
    timed("one process", bound, model, X, y)
    timed("`n_jobs=2`, starting the workers", bound, model, X, y, n_jobs=2)
    timed("`n_jobs=2`, again", bound, model, X, y, n_jobs=2)
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(table := Path(folder, "table.csv"), index=False)
        command = [sys.executable, "-m", "riskbound", "bound", table, "--target", "target"]
        timed("the command", subprocess.run, command, check=True, capture_output=True)


if __name__ == "__main__":
    main()
