"""Every bound is on the right side of the exact value, and the paper's lemmas hold."""

import math

import numpy as np
import pytest
from twins.splits import LEARNERS, random_groups

import riskbound as rb
from riskbound import bounds
from riskbound.exact import models

SLACK = 1e-9


def cases(seed, count):
    """Tiny sequences with empty groups, and samples of up to 90 rows with and without ties."""
    rng = np.random.default_rng(seed)
    for i in range(count):
        if i % 2:
            sequence = rb.ErrorSequence(*random_groups(rng))
        else:
            y = np.arange(rng.integers(12, 90)) % rng.integers(2, 5) == 0
            x = rng.normal(y * rng.uniform(0, 4)).round(rng.choice([0, 1, 9]))
            chain = rb.ErrorSequence.from_sample(x, y)
            sequence = rb.ErrorSequence(chain.up, chain.down, *rng.choice([0, 0, 3, 10], 2))
        yield sequence, int(rng.integers(1, sequence.size))


@pytest.mark.parametrize("learner", LEARNERS)
def test_every_bound_shown_for_a_learner_holds_for_it(learner):
    for i, (sequence, train_size) in enumerate(cases(1, 60)):
        law = rb.split_law(sequence, train_size=train_size, learner=learner)
        table = bounds.compare(sequence, law, epsilon=(0.05, 0.2, 0, 0.5, -0.1)[i % 5])
        assert len(table.bounds) == (5 if learner == "max_overfit" else 10)
        for name, row in table.bounds.items():
            gap = row.bound - row.value
            assert (gap if row.side == "upper" else -gap) >= -SLACK, name


def test_lemma_1_holds_for_balanced_signs_and_not_for_independent_ones():
    gaps = []
    for sequence, _ in cases(2, 60):
        if sequence.size % 2 == 0:
            eof = rb.split_law(sequence, train_size=0.5, learner="max_overfit").eof
            assert bounds.rademacher_balanced(sequence) == pytest.approx(eof, abs=SLACK)
            gaps.append(bounds.rademacher_independent(sequence) - eof)
    assert min(gaps) < -0.01 and max(gaps) > 0.01


def test_lemma_2_and_massart():
    for sequence, train_size in cases(3, 60):
        erm, most = (
            rb.complete_cv(sequence, train_size=train_size, learner=learner).eof
            for learner in ("pessimistic", "max_overfit")
        )
        assert erm <= most + SLACK
        for complexity in (bounds.rademacher_balanced, bounds.rademacher_independent):
            assert complexity(sequence) <= bounds.massart(sequence) + SLACK


@pytest.mark.parametrize("learner", ["pessimistic", "max_overfit"])
def test_margins_hold_with_the_stated_probability(learner):
    for sequence, count in cases(4, 40):
        for train_size, confidence in ((count, 0.3), (0.5, 0.8), (count, 0.99)):
            law = rb.split_law(sequence, train_size=train_size, learner=learner)
            values, masses = law.overfit_values, law.overfit_masses
            options = {"train_size": train_size, "confidence": confidence}
            exact = bounds.quantile_margin(sequence, learner=learner, **options)
            assert masses[values <= exact].sum() >= confidence - SLACK
            assert masses[values < exact].sum() < confidence
            proved = bounds.rademacher_margin(sequence, **options)
            assert masses[values <= proved].sum() >= confidence - SLACK
            assert proved <= bounds.rademacher_margin(sequence, complexity="massart", **options)


def test_the_deviation_is_nearly_needed_for_one_rule():
    """The overfitting of a rule that is wrong half the time is close to the sub-Gaussian limit."""
    one_rule, options = rb.ErrorSequence([], [], 500, 500), {"confidence": 1 - 1e-8}
    for train_size in (500, 800):
        exact = bounds.quantile_margin(one_rule, train_size=train_size, **options)
        proved = bounds.rademacher_margin(one_rule, train_size=train_size, **options)
        assert exact < proved < 1.15 * exact


def test_splitting_connectivity_is_exact_on_a_monotone_chain():
    chain = models.monotone_chain(120, min_errors=15)
    law = rb.split_law(chain)
    assert bounds.splitting_connectivity_ccv(chain) == pytest.approx(law.ccv)
    for bound in (bounds.splitting_connectivity, bounds.sokolov):
        assert bound(chain) == pytest.approx(law.overfit_probability(0.05))


def test_ten_thousand_objects():
    sequence = models.normal_classes(10_000, shift=2, neutral_errors=50)
    sampled = rb.sample_splits(sequence, n_splits=2000)
    q = sampled.overfit_probability(0.01)
    assert q > 0.01
    for bound in (bounds.vapnik_chervonenkis, bounds.splitting_connectivity, bounds.sokolov):
        assert q < bound(sequence, epsilon=0.01) < 10_001
    lower, upper = bounds.guz(sequence)
    assert lower - SLACK <= rb.complete_cv(sequence).ccv <= upper + SLACK < 1.05 * lower
    assert upper < bounds.splitting_connectivity_ccv(sequence) < 10_001
    walk = 2 * (math.sqrt(2 * 9950 / math.pi) - 0.5) / 10_000
    assert bounds.rademacher_independent(sequence) == pytest.approx(walk, rel=1e-3)
