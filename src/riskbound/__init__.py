"""How wrong will a rule fitted on a small sample be on new data?

Public names load on first use, so that importing the package, and ``riskbound --help``, stay quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from riskbound.core.errors import InputError as InputError
    from riskbound.core.errors import TooLargeError as TooLargeError

_HOMES = {
    "InputError": "core.errors",
    "TooLargeError": "core.errors",
    "ErrorSequence": "exact.sequence",
    "complete_cv": "exact.splits",
    "split_law": "exact.splits",
    "sample_splits": "exact.splits",
    "cutpoint": "cutpoints.single",
    "score_cut": "cutpoints.given",
    "screen": "cutpoints.screening",
    "screen_details": "cutpoints.screening",
    "write_report": "reports.page",
    "calibrate": "calibrated",
    "risk_bound": "anymodel",
}
_MODULES = {"bounds": "bounds", "learn": "learn", "calibrated": "calibrated", "plots": "plots"}

__all__ = [*_HOMES, *_MODULES]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"riskbound.{_MODULES[name]}")
    if name not in _HOMES:
        raise AttributeError(f"module 'riskbound' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"riskbound.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
