"""Each bound against a twin that follows its definition."""

from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import hypergeom
from twins import bounds as twin
from twins.splits import error_vectors, random_groups

import riskbound as rb
from riskbound import bounds
from riskbound.exact import models

ON_Q = ["vapnik_chervonenkis", "splitting_connectivity", "sokolov"]


def relatively(value, rel=1e-10):
    return pytest.approx(float(value), rel=rel, abs=0)


def close(value):
    return pytest.approx(np.array(value, float), abs=1e-10, rel=0)


def tiny_cases(seed, count):
    rng = np.random.default_rng(seed)
    for _ in range(count):
        groups = random_groups(rng, 10)
        sequence = rb.ErrorSequence(*groups)
        yield sequence, error_vectors(*groups), int(rng.integers(1, sequence.size))


@pytest.mark.parametrize("name", ON_Q)
def test_bounds_on_q_on_tiny_sequences(name):
    for sequence, vectors, train_size in tiny_cases(1, 200):
        for epsilon in (Fraction(1, 20), Fraction(1, 4), Fraction(1, 3), Fraction(1)):
            found = getattr(bounds, name)(sequence, train_size=train_size, epsilon=float(epsilon))
            assert found == relatively(getattr(twin, name)(vectors, train_size, epsilon))


@pytest.mark.parametrize("seed", range(12))
def test_union_bounds_with_many_sources_and_tiny_tails(seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 2, 70)
    x = rng.normal(y * (0, 1, 3)[seed % 3]).round((9, 1)[seed % 2])
    chain = rb.ErrorSequence.from_sample(x, y)
    groups = chain.up.tolist(), chain.down.tolist(), *rng.integers(0, 6, 2).tolist()
    sequence, vectors = rb.ErrorSequence(*groups), error_vectors(*groups)
    train_size, epsilon = int(rng.integers(5, 66)), Fraction((1, 4, 14, 1)[seed % 4], 20)
    for name in ON_Q:
        found = getattr(bounds, name)(sequence, train_size=train_size, epsilon=epsilon)
        assert found == relatively(getattr(twin, name)(vectors, train_size, epsilon))
    found = bounds.splitting_connectivity_ccv(sequence, train_size=train_size)
    assert found == relatively(twin.splitting_connectivity_ccv(vectors, train_size))


@pytest.mark.parametrize("epsilon", [-0.9, 0.01, 0.1])
def test_sokolov_on_large_groups_against_scipy(epsilon):
    up, down = np.array([900, 40, 2100, 700, 30]), np.array([500, 1500, 1900, 800, 1000])
    sequence, train_size = rb.ErrorSequence(up, down, 200, 330), 2000
    size, expected = sequence.size, 0.0
    ups, downs = np.r_[0, up.cumsum()], np.r_[0, down.cumsum()]
    for p, n in enumerate(sequence.error_counts):
        most = (train_size * n - round(epsilon * train_size * (size - train_size))) // size
        terms = []
        for s in range(len(ups)):
            a, b = (downs[p] - downs[s], ups[p] - ups[s])[:: 1 if s < p else -1]
            i = np.arange(min(abs(a), abs(b), train_size) + 1)
            rest = hypergeom.cdf(most - i, size - abs(b), n - abs(b), train_size - i)
            terms.append(hypergeom.pmf(i, size, abs(b), train_size) @ rest)
        expected += min(terms)
    found = bounds.sokolov(sequence, train_size=train_size, epsilon=epsilon)
    assert found == relatively(expected, 1e-8)


def test_bounds_on_ccv_on_tiny_sequences():
    for sequence, vectors, train_size in tiny_cases(2, 150):
        found = bounds.splitting_connectivity_ccv(sequence, train_size=train_size)
        assert found == close(twin.splitting_connectivity_ccv(vectors, train_size))
        assert bounds.guz(sequence, train_size=train_size) == close(twin.guz(vectors, train_size))


def test_complexities_on_tiny_sequences():
    for sequence, vectors, _ in tiny_cases(3, 100):
        assert bounds.rademacher_independent(sequence) == close(twin.rademacher(vectors, False))
        assert bounds.rademacher_balanced(sequence) == close(twin.rademacher(vectors, True))
        assert bounds.massart(sequence) == close(twin.massart(vectors))


def test_independent_signs_on_a_walk_long_enough_to_be_cut():
    groups = [1] * 30 + [90, 2, 1, 1, 3] + [1] * 25
    found = bounds.rademacher_independent(rb.ErrorSequence(groups, [0] * len(groups)))
    assert found == relatively(2 * twin.mean_walk_maximum(groups) / sum(groups))


def test_vapnik_chervonenkis_at_ten_thousand_against_scipy():
    n = np.arange(2000, 8000)
    most = (6000 * n - 6000 * 200) // 10_000
    worst = n[np.argsort(hypergeom.logpmf(most, 10_000, n, 6000))[-300:]]
    expected = 10_001 * hypergeom.cdf(most[worst - 2000], 10_000, worst, 6000).max()
    found = bounds.vapnik_chervonenkis(models.normal_classes(10_000), train_size=6000, epsilon=0.05)
    assert found == relatively(expected, 1e-8)
