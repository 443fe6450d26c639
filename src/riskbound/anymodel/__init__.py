"""Upper confidence bounds on the true risk of any scikit-learn model, calibrated by simulation."""

from riskbound.anymodel.method import risk_bound
from riskbound.anymodel.results import RiskBound

__all__ = ["RiskBound", "risk_bound"]
