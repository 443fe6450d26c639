"""scikit-learn estimators, and a score for feature selection."""

from riskbound.learn.cutpoint import CutpointClassifier
from riskbound.learn.paper_trees import DirectedSearchTreeClassifier, RankTreeRegressor
from riskbound.learn.rules import CCVRuleClassifier
from riskbound.learn.selection import ccv_score
from riskbound.learn.tree import CCVTreeClassifier

__all__ = [
    "CCVRuleClassifier",
    "CCVTreeClassifier",
    "CutpointClassifier",
    "DirectedSearchTreeClassifier",
    "RankTreeRegressor",
    "ccv_score",
]
