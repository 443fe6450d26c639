"""Checks of the arguments that several public functions share."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from riskbound.core.errors import InputError

Seed = int | np.random.Generator | None


def check_fraction(name: str, value: Any, example: float = 0.95) -> float:
    """Return `value` as a float strictly between 0 and 1."""
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise InputError(
            f"{name} is {value!r}; give a fraction between 0 and 1, such as {example}."
        )
    return float(value)


def check_count(name: str, value: Any, minimum: int = 1) -> int:
    """Return `value` as a whole number of at least `minimum`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise InputError(f"{name} is {value!r}; give a whole number of at least {minimum}.")
    return int(value)


def check_choice(name: str, value: Any, choices: Collection[str]) -> str:
    """Return `value`, which must be one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} is {value!r}; choose from {', '.join(choices)}.")
    return value


def check_rng(rng: Seed) -> np.random.Generator:
    """Return a generator for a seed, a generator, or None (fresh entropy)."""
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise InputError(
            f"rng is {rng!r}; give a non-negative whole number or a numpy Generator."
        ) from None
