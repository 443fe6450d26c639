"""Monte Carlo over random splits, 64 at a time.

A block of splits is one word per object, whose bit b says that the object is in training in split
b. Every inner loop runs over the 64 splits, so it has no branches and is vectorised.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

import numpy as np
from numba import uint64
from numpy.typing import NDArray

from riskbound.engines.arrays import Ints
from riskbound.engines.contest import Sequence, rank_rules
from riskbound.engines.jit import kernel
from riskbound.engines.threads import Progress, run_jobs

Words = NDArray[np.uint64]
Value = TypeVar("Value")

LANES = 64
#: One core's time for one object in one split.
SECONDS_PER_DRAW = 4e-10
#: Objects times blocks in one job: about a twentieth of a second at most, and 8 MB.
_JOB_WORDS = 1 << 20
_JOB_BLOCKS = 128


def over_splits(
    work: Callable[[Words], Value],
    strata: NDArray[np.int8],
    sizes: tuple[int, ...],
    train_sizes: tuple[int, ...],
    n_splits: int,
    rng: np.random.Generator,
    *,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Iterator[Value]:
    """Yield `work(members[block, object])` over at least `n_splits` splits, in whole blocks.

    Each split takes `train_sizes[s]` of the `sizes[s]` objects of stratum s. `strata` may list only
    some of the objects.
    """
    draw = partial(_draw, strata, np.array(sizes, np.int64), np.array(train_sizes, np.int64))
    jobs = _seeds(n_splits, min(_JOB_BLOCKS, _JOB_WORDS // (len(strata) + 1)), rng)
    return run_jobs(lambda seeds: work(draw(seeds)), jobs, threads=threads, progress=progress)


def draw_splits(
    strata: NDArray[np.int8],
    sizes: tuple[int, ...],
    train_sizes: tuple[int, ...],
    n_splits: int,
    rng: np.random.Generator,
) -> Iterator[Words]:
    """The splits of `over_splits` in larger batches, for many jobs to share."""
    for seeds in _seeds(n_splits, min(_JOB_BLOCKS, 4 * _JOB_WORDS // len(strata)), rng):
        yield _draw(strata, np.array(sizes, np.int64), np.array(train_sizes, np.int64), seeds)


def _seeds(n_splits: int, blocks: int, rng: np.random.Generator) -> list[Words]:
    """A seed for each block, in batches of `blocks`, or of one."""
    seeds = rng.integers(1 << 64, size=math.ceil(n_splits / LANES), dtype=np.uint64)
    return [seeds[first : first + max(1, blocks)] for first in range(0, len(seeds), max(1, blocks))]


@kernel
def _draw(strata: NDArray[np.int8], pools: Ints, quotas: Ints, seeds: Words) -> Words:
    """Selection sampling: take each object with probability (still needed) / (still to come)."""
    members = np.empty((len(seeds), len(strata)), np.uint64)
    needed = np.empty((len(pools), LANES), np.uint64)
    to_come = np.empty(len(pools), np.uint64)
    golden = uint64(0x9E3779B97F4A7C15)
    for block in range(len(seeds)):
        for s in range(len(pools)):
            to_come[s] = pools[s]
            for lane in range(LANES):
                needed[s, lane] = quotas[s]
        state = seeds[block]
        for i in range(len(strata)):
            s = uint64(strata[i])
            pool, word = to_come[s], uint64(0)
            for lane in range(uint64(LANES)):
                z = state + lane * golden  # SplitMix64 (Steele, Lea and Flood, 2014)
                z = (z ^ (z >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
                z = (z ^ (z >> uint64(27))) * uint64(0x94D049BB133111EB)
                taken = uint64(((z >> uint64(32)) * pool) >> uint64(32) < needed[s, lane])
                needed[s, lane] -= taken
                word |= taken << lane
            members[block, i] = word
            to_come[s] -= uint64(1)
            state += uint64(LANES) * golden
    return members


def sample_choices(
    sequence: Sequence,
    train_size: int,
    learner: str,
    n_splits: int,
    rng: np.random.Generator,
    *,
    threads: int | None = None,
    progress: Progress | None = None,
) -> tuple[Ints, Ints]:
    """For each of `n_splits` uniform splits, the rule chosen and its training errors."""
    up, down, errors, size = sequence
    offset, level, last_wins = rank_rules(errors, size, train_size, learner)
    rules = np.arange(len(errors))
    by_preference = np.lexsort((-rules if last_wins else rules, -level))
    # One number orders the rules: the score in the high bits, the preference in the low ones.
    keys = (offset[0] - offset) << 32
    keys[by_preference] += rules
    counts = np.column_stack((up, down)).ravel()
    steps = np.repeat(np.tile([1, -1], len(up)), counts)
    keys_after = np.full(len(steps) + 1, 1 << 62)  # no rule stands inside a tied group
    np.minimum.at(keys_after, np.r_[0, np.cumsum(up + down)], keys)

    jobs = over_splits(
        lambda members: _lowest_keys(members, steps, keys_after),
        np.zeros(len(steps), np.int8),
        (size,),
        (train_size,),
        n_splits,
        rng,
        threads=threads,
        progress=progress,
    )
    best, ups, downs = np.concatenate(list(jobs), axis=1)[:, :n_splits]
    chosen = by_preference[best & 0xFFFFFFFF]
    train_errors = (best >> 32) + offset[chosen] - offset[0] + downs
    if neutral_errors := errors[0] - down.sum():
        correct = size - len(steps) - neutral_errors
        train_errors += rng.hypergeometric(neutral_errors, correct, train_size - ups - downs)
    return chosen, train_errors


@kernel
def _lowest_keys(members: Words, steps: Ints, keys: Ints) -> Ints:
    """For each split: the lowest key along the walk, and the training objects up and down."""
    out = np.empty((3, len(members) * LANES), np.int64)
    best, walk = np.empty(LANES, np.int64), np.empty(LANES, np.int64)
    taken = np.empty(LANES, np.int64)
    for block in range(len(members)):
        for lane in range(LANES):
            best[lane], walk[lane], taken[lane] = keys[0], 0, 0
        for i in range(len(steps)):
            word, step, key = np.int64(members[block, i]), steps[i] << 32, keys[i + 1]
            for lane in range(LANES):
                bit = (word >> lane) & 1
                taken[lane] += bit
                walk[lane] += -bit & step
                best[lane] = min(best[lane], walk[lane] + key)
        for lane in range(LANES):
            split, net = block * LANES + lane, walk[lane] >> 32
            out[0, split] = best[lane]
            out[1, split], out[2, split] = (taken[lane] + net) // 2, (taken[lane] - net) // 2
    return out
