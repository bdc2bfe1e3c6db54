"""The estimators by name. The choices of `method` follow from this list."""

from typing import TYPE_CHECKING, Literal

from stratune.business.estimators.baselines import ConditionalBias, DesignWeights, Robust
from stratune.business.estimators.composite import Composite
from stratune.business.estimators.framed import FramedComposite
from stratune.business.estimators.guarded import Guarded
from stratune.business.estimators.protocol import Estimator
from stratune.business.estimators.smoothed import Smoothed

_ALL: tuple[Estimator, ...] = (
    Guarded("loess", "loess"),
    Guarded("spline", "spline"),
    Guarded("bayes", "bayes"),
    FramedComposite("composite", "loess"),
    Composite("composite-without-frame", "loess"),
    Smoothed("loess-published", "loess"),
    Smoothed("spline-published", "spline"),
    Smoothed("bayes-published", "bayes"),
    Robust("robust"),
    ConditionalBias("conditional-bias"),
    DesignWeights("design-weights"),
)
ESTIMATORS = {estimator.name: estimator for estimator in _ALL}

if TYPE_CHECKING:
    Method = str
else:
    Method = Literal[*ESTIMATORS]
