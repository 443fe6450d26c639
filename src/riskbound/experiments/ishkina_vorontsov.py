"""The experiments of Ishkina and Vorontsov, named ``iv-...``."""

from riskbound.experiments.outputs import Experiment

EXPERIMENTS: dict[str, Experiment] = {}
