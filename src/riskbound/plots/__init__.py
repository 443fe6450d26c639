"""Plots of results. Each draws on `ax`, or on a new figure, and returns the axes.

matplotlib is imported on the first draw.
"""

from riskbound.plots.calibration import plot_calibration, plot_coverage, plot_pair_bound
from riskbound.plots.cutpoint import plot_classes, plot_criterion, plot_cut_spread, plot_roc
from riskbound.plots.risk import plot_risk_bound
from riskbound.plots.trees import plot_tree

__all__ = [
    "plot_calibration",
    "plot_classes",
    "plot_coverage",
    "plot_criterion",
    "plot_cut_spread",
    "plot_pair_bound",
    "plot_risk_bound",
    "plot_roc",
    "plot_tree",
]
