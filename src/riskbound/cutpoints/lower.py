"""Lower confidence bounds on what the reported rule achieves in the population."""

import math

from riskbound.cutpoints.figures import Counted, Rates
from riskbound.cutpoints.settings import Settings
from riskbound.engines.groups import Groups

#: What the bounds rest on, in the words that users see.
BASIS = "calibrated by simulation"


def lower_bounds(groups: Groups, apparent: Counted, settings: Settings) -> Rates:
    """Bounds that hold for every cut at once (Dvoretzky, Kiefer and Wolfowitz; Massart)."""
    assert settings.confidence is not None
    n1, n0 = int(groups.positives.sum()), int(groups.negatives.sum())
    risk = (1 - settings.confidence) / (2 if settings.direction == "auto" else 1)

    def margin(size: int, share_of_risk: float = 1.0) -> float:
        return math.sqrt(-math.log(risk * share_of_risk) / (2 * size))

    return Rates(
        sensitivity=max(0.0, apparent.sensitivity - margin(n1)),
        specificity=max(0.0, apparent.specificity - margin(n0)),
        accuracy=max(0.0, apparent.accuracy - 2 * margin(n1 + n0, 0.5)),
        youden=max(-1.0, apparent.youden - margin(n1, 0.5) - margin(n0, 0.5)),
    )
