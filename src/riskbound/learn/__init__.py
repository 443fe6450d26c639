"""scikit-learn estimators."""

from riskbound.learn.paper_trees import DirectedSearchTreeClassifier, RankTreeRegressor

__all__ = ["DirectedSearchTreeClassifier", "RankTreeRegressor"]
