import json
import pickle

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

import riskbound as rb
from riskbound.calibrated import (
    STATISTICS,
    CornerClasses,
    atom_family,
    paper_family,
    rank_family,
)
from riskbound.learn import DirectedSearchTreeClassifier, RankTreeRegressor

TREE = DirectedSearchTreeClassifier()
FAMILY = paper_family(noise=[0, 0.1, 0.3])


class Returns:
    def __init__(self, draw):
        self.sample = draw


@pytest.fixture(scope="module")
def bound():
    return rb.calibrate(TREE, paper_family(), n_simulations=2_000)


@pytest.mark.parametrize("statistic", [*STATISTICS, ("k-fold", "bootstrap")])
@pytest.mark.parametrize(
    ("tree", "family"), [(TREE, FAMILY), (RankTreeRegressor(), rank_family(noise=[0.2, 0.8]))]
)
def test_bound_covers_fresh_samples_and_is_not_slack(tree, family, statistic):
    c = rb.calibrate(tree, family, n_samples=30, statistic=statistic, n_simulations=1_000)
    assert 0.9 - 3 * np.sqrt(0.09 / 1_000) < c.fresh.worst < 0.96
    assert (c.fresh.mean_bound - c.fresh.mean_risk).max() < 0.25
    assert (np.diff(c.curve.bounds) >= 0).all()


def test_bound_covers_when_used_as_a_user_would(bound):
    rng, member = np.random.default_rng(0), CornerClasses(0.1)
    new_X, new_y = member.sample(10_000, rng)
    covered = [
        np.mean(TREE.fit(X, y).predict(new_X) != new_y) <= bound(*bound.observe(X, y))
        for X, y in (member.sample(50, rng) for _ in range(300))
    ]
    assert 0.85 < np.mean(covered) < 0.97


def test_atoms_break_the_papers_bound_until_they_join_the_family(bound):
    atoms = atom_family(atoms=[0.7], noise=[0.5])
    assert float(bound.coverage(atoms)) < 0.75
    wider = rb.calibrate(TREE, paper_family() + atoms, n_simulations=2_000)
    assert wider.coverage(atoms[0]).worst > 0.88


def test_check_never_reuses_the_samples_of_the_fit(bound):
    assert not np.isin(
        bound.coverage(paper_family()).mean_risk[:-1], bound.cloud.risk.mean(1)
    ).any()


@pytest.mark.parametrize("estimator", [TREE, ExtraTreeClassifier()])
def test_result_depends_on_the_seed_and_not_on_the_workers(estimator):
    def risks(**options):
        options |= {"n_simulations": 30, "confidence": 0.5, "n_test": 100}
        return rb.calibrate(estimator, FAMILY[1:], **options).cloud.risk

    with parallel_config(backend="threading"):
        assert np.array_equal(risks(n_jobs=1), risks(n_jobs=2))
    assert not np.array_equal(risks(), risks(rng=1))


def test_pipeline_on_data_frames_with_text():
    def draw(n, rng):
        colour = rng.choice(["red", "blue"], n)
        return pd.DataFrame({"colour": colour}), np.where(colour == "red", "yes", "no")

    encode = make_column_transformer((OneHotEncoder(), ["colour"]))
    model = make_pipeline(encode, DecisionTreeClassifier())
    c = rb.calibrate(model, [Returns(draw)], statistic="holdout", confidence=0.5, n_simulations=12)
    rng = np.random.default_rng(0)
    assert c(*c.observe(*draw(50, rng), holdout=draw(50, rng))) == 0


def test_failed_fits_are_counted_and_reported():
    class Fussy(DummyClassifier):
        def fit(self, X, y):
            if X[0, 0] < 0.2:
                raise ValueError("too small")
            return super().fit(X, y)

    with pytest.warns(RuntimeWarning, match="failed on .* of 100 samples.*too small"):
        c = rb.calibrate(Fussy(), FAMILY[:1], confidence=0.5, n_simulations=100, n_test=50)
    assert 8 < c.n_failed < 35
    assert np.isfinite(c.fresh.to_frame().drop(columns="member")).all(axis=None)
    assert f"failed on {c.n_failed + c.fresh.n_failed.sum()} samples" in str(c)
    assert "n failed" in str(c.fresh)


def test_result_prints_exports_and_pickles(bound):
    assert "calibrated by simulation" in repr(bound)
    assert "Monte Carlo s.e." in repr(bound.fresh)
    exported = json.loads(json.dumps(bound.to_dict(), allow_nan=False))
    assert exported["curve"]["bounds"][0] == bound(0) == pickle.loads(pickle.dumps(bound))(0)
    assert bound([0.12, 0.13, 1]).tolist() == [bound(0.12), bound(0.14), 1]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"estimator": StandardScaler()}, "classifier or regressor"),
        ({"estimator": LogisticRegression}, "classifier or regressor"),
        ({"estimator": LogisticRegression(C=-1)}, "failed on most samples.*'C'"),
        ({"family": []}, "family must be"),
        ({"family": paper_family}, "family must be"),
        ({"family": rank_family()}, "continuous"),
        ({"family": [Returns(lambda n, rng: np.zeros(n))]}, "must return X, y"),
        ({"family": [Returns(lambda n, rng: (np.zeros(n), np.zeros(n)))]}, "expected a table"),
        ({"family": [Returns(lambda n, rng: (np.full((n, 1), np.nan), [0] * n))]}, "NaN"),
        ({"statistic": "loo"}, "leave-one-out"),
        ({"statistic": ("k-fold", "k-fold")}, "two different"),
        ({"statistic": "k-fold", "n_samples": 5}, "only 5 rows"),
        ({"statistic": "leave-one-out", "n_samples": 10_000}, "ask for fewer"),
        ({"n_test": 10**9}, "n_test"),
        ({"confidence": 90}, "fraction"),
        ({"n_simulations": 50}, "over 81"),
        ({"n_simulations": 10**8}, "limit"),
        ({"n_samples": 5_000, "statistic": "leave-one-out"}, "would take about"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_bad_arguments_name_their_cause(changes, cause):
    with pytest.raises(rb.InputError, match=cause):
        rb.calibrate(**{"estimator": TREE, "family": FAMILY, **changes})


@pytest.mark.parametrize("values", [(), (0.1, 0.1), (12,), (np.nan,), ("a",)])
def test_bad_statistic_values_are_refused(bound, values):
    with pytest.raises(rb.InputError, match="from 0 to 1"):
        bound(*values)


def test_sample_must_be_like_the_simulated_ones(bound):
    X, y = CornerClasses(0).sample(60, np.random.default_rng(0))
    with pytest.raises(rb.InputError, match="50 rows"):
        bound.observe(X, y)
    with pytest.raises(rb.InputError, match="holdout"):
        bound.observe(X[:50], y[:50], holdout=(X, y))
