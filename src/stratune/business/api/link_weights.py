"""`smooth_weights`: link weights for one group and period, from plain arrays."""

import warnings
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from stratune.business.estimators.protocol import Tuning
from stratune.business.estimators.registry import ESTIMATORS
from stratune.business.estimators.smoothed import Smoothed
from stratune.business.settings import MethodSettings
from stratune.commands.keywords import python_spelling
from stratune.commands.settings import Settings
from stratune.core.arrays import Floats
from stratune.core.errors import InputError, listing
from stratune.smoothers.api import paired_numbers
from stratune.smoothers.settings import SmootherSettings

SmoothingMethod = Literal["loess", "spline", "bayes", "loess-published", "spline-published", "bayes-published"]


class WeightSettings(MethodSettings):
    """The keywords of `smooth_weights`."""

    method: SmoothingMethod


def smooth_weights(
    weights: ArrayLike, *, residuals: ArrayLike, method: SmoothingMethod = "loess", **settings: Any
) -> Floats:
    """Model the design weights of one group on its residuals r = y_t − R y_{t−1}, and return link weights.

    The `-published` methods return the fit as it is. The others keep each weight within [1, 1.5 w], raise none with a
    large residual, keep weight 1 at 1 and trim influential units. The pilot link, atypical units and reconciliation
    need the reports themselves: see `estimate`, whose smoother settings, such as `span` or `knots`, also apply here.

    Returns:
        A link weight for each unit, in the order given.

    Example:
        >>> stratune.smooth_weights([1, 1, 1], residuals=[-2, 0, 50]).tolist()
        [1.0, 1.0, 1.0]
    """
    with python_spelling(WeightSettings):
        given = WeightSettings.parse({"method": method, **settings})
        given.refuse_given(Settings.model_fields, "does not apply to smooth_weights.")
        estimator = ESTIMATORS[given.method].tuned(Tuning(given.smoother_options(), jobs=1))
        given.refuse_unused([estimator], SmootherSettings.model_fields)
    weights, residuals = paired_numbers(weights=weights, residuals=residuals)
    if len(light := np.flatnonzero(weights < 1)):
        raise InputError(f"weights is below 1 at position {listing(light)}, counting from 0.")
    assert isinstance(estimator, Smoothed)
    fits = estimator.fit(residuals, weights, np.array([0, len(weights)]))
    if not fits.accurate.all():
        warnings.warn("The fit failed its diagnostic of numerical accuracy twice.", stacklevel=2)
    return estimator.alone(weights, fits.weights, residuals)
