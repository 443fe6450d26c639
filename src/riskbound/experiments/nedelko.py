"""The experiments of Nedel'ko, named ``nedelko-...``."""

from riskbound.experiments.outputs import Experiment

EXPERIMENTS: dict[str, Experiment] = {}
