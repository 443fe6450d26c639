"""`CutpointClassifier` agrees with `cutpoint`, and nothing leaks."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, RepeatedKFold, TimeSeriesSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import riskbound as rb
from riskbound.learn import CutpointClassifier


def sample(rows=60, width=3, shift=1.5, seed=0):
    rng = np.random.default_rng(seed)
    y = (rng.permutation(rows) < rows // 3).astype(int)
    X = rng.normal(size=(rows, width))
    X[:, 1] -= shift * y
    return X, y


@pytest.mark.parametrize(
    "options",
    [{}, {"criterion": "cost", "miss_cost": 5}, {"positive": "good", "midpoint": True}],
)
def test_a_column_gives_what_cutpoint_gives(options):
    X, y = sample()
    frame = pd.DataFrame({"id": [f"p{i}" for i in range(60)], "level": X[:, 1].round(1)})
    labels = np.where(y, "bad", "good")
    model = CutpointClassifier(column="level", confidence=0.95, method="exact", **options)
    model.fit(frame, labels)
    expected = rb.cutpoint(frame.level, labels, **options)
    assert model.cutpoint_.rule == expected.rule
    assert model.validated_.to_dict() == pytest.approx(expected.validated.to_dict())
    assert model.cutpoint_.lower.to_dict() == expected.lower.to_dict()
    assert model.predict(frame).tolist() == expected.predict(frame.level).tolist()


def test_calling_nobody_positive():
    model = CutpointClassifier(criterion="accuracy").fit(np.ones((9, 1)), np.arange(9) < 2)
    assert model.threshold_ is None
    assert not model.predict([[0], [1], [2]]).any()


def test_the_pick_of_a_column_is_validated_too():
    assert CutpointClassifier().fit(*sample()).column_ == 1
    picked, alone = [], []
    for seed in range(10):
        X, y = sample(width=40, shift=0, seed=seed)
        model = CutpointClassifier().fit(X, y)
        picked.append(model.validated_.youden)
        alone.append(rb.cutpoint(X[:, model.column_], y, confidence=None).validated.youden)
    assert np.mean(picked) < 0.1 < 0.25 < np.mean(alone)
    assert "picks its own column" in str(model.cutpoint_)


@pytest.mark.parametrize("method", ["predict_proba", "decision_function"])
@pytest.mark.parametrize("positive", [0, 1])
def test_the_cut_is_chosen_on_out_of_fold_scores(method, positive):
    X, y = sample()
    inner = LogisticRegression()
    model = CutpointClassifier(inner, response_method=method, positive=positive).fit(X, y)
    scores = cross_val_predict(inner, X, y, method=method)
    scores = scores[:, positive] if scores.ndim == 2 else scores * (2 * positive - 1)
    expected = rb.cutpoint(scores, y, positive=positive, direction=">=", midpoint=True)
    assert model.threshold_ == pytest.approx(expected.threshold)
    assert model.best_score_ == pytest.approx(expected.validated.youden, abs=0.01)
    assert model.score(X, y) > 0.7
    assert not hasattr(inner, "coef_")
    assert np.array_equal(model.predict_proba(X), inner.fit(X, y).predict_proba(X))
    assert "does not refit" in " ".join(str(model.cutpoint_).split())


def test_a_model_that_memorises_noise_shows_no_skill():
    model = CutpointClassifier(KNeighborsClassifier(5, weights="distance"))
    figures = [model.fit(*sample(shift=0, seed=seed)).validated_.youden for seed in range(20)]
    assert abs(np.mean(figures)) < 0.08


def test_groups_keep_copies_of_a_row_together():
    X, y = sample(shift=0)
    model = CutpointClassifier(KNeighborsClassifier(1), cv=GroupKFold(5))
    model.fit(np.tile(X, (2, 1)), np.tile(y, 2), groups=np.tile(np.arange(60), 2))
    assert model.validated_.youden < 0.3


def test_other_folds_frozen_models_and_text_columns():
    X, y = sample(120)
    assert (
        CutpointClassifier(LogisticRegression(), cv=TimeSeriesSplit(3)).fit(X, y).cutpoint_.n == 90
    )
    frozen = FrozenEstimator(LogisticRegression().fit(X[:60], y[:60]))
    model = CutpointClassifier(frozen, midpoint=False).fit(X[60:], y[60:])
    assert np.isclose(frozen.predict_proba(X[60:])[:, 1], model.threshold_).any()
    frame = pd.DataFrame({"kind": np.where(y, "a", "b")})
    inner = make_pipeline(
        make_column_transformer((OneHotEncoder(), ["kind"])), LogisticRegression()
    )
    assert CutpointClassifier(inner).fit(frame, y).score(frame, y) == 1


def test_a_rerun_gives_the_same_cut():
    model = CutpointClassifier(ExtraTreesClassifier(3, max_depth=2), cv=2)
    assert model.fit(*sample()).threshold_ == model.fit(*sample()).threshold_


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"column": "level"}, "a name and a DataFrame"),
        ({"column": 3}, "from 0 to 2"),
        ({"confidence": 0.95}, "one given column"),
        ({"estimator": LogisticRegression(), "confidence": 0.95}, "one given column"),
        ({"estimator": LogisticRegression(), "column": 0}, "for a column"),
        ({"estimator": LogisticRegression(), "cv": RepeatedKFold(n_repeats=2)}, "twice"),
        ({"estimator": LogisticRegression(), "cv": [(np.arange(60), np.arange(60))]}, "leaks"),
        ({"estimator": LogisticRegression(), "cv": "prefit"}, "FrozenEstimator"),
        ({"estimator": KNeighborsClassifier(), "response_method": "decision_function"}, "has no"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(rb.InputError, match=message):
        CutpointClassifier(**options).fit(*sample())


def test_only_the_cut_column_must_be_complete():
    X, y = sample()
    X[0, 0] = np.nan
    assert CutpointClassifier(column=1).fit(X, y).score(X, y) > 0.7
    with pytest.raises(rb.InputError, match="NaN"):
        CutpointClassifier(column=0).fit(X, y)
