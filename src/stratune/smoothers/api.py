"""LOESS and the penalized spline, on plain arrays."""

from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from stratune.commands.keywords import python_spelling
from stratune.commands.settings import Settings
from stratune.core.arrays import Floats
from stratune.core.errors import InputError, listing
from stratune.smoothers.options import GroupFits, Range, SmootherOptions, SpanSearch
from stratune.smoothers.settings import PAPER, DifferenceOrder, Knots, LoessDegree, Penalty, Span, SplineDegree

_LARGEST_VALUE = 1e100


@dataclass(frozen=True, eq=False)
class _Curve:
    fitted: Floats = field(repr=False)
    rss: float
    trace: float
    aicc: float

    def __repr__(self) -> str:
        figures = ", ".join(f"{name}={value:.6g}" for name, value in vars(self).items() if name != "fitted")
        return f"{type(self).__name__}(fitted=<{len(self.fitted):,} values>, {figures})"


@dataclass(frozen=True, eq=False, repr=False)
class LoessFit(_Curve):
    """Fitted values in the order of x, the residual sum of squares, the smoother's trace, AICC and the span."""

    span: float


@dataclass(frozen=True, eq=False, repr=False)
class SplineFit(_Curve):
    """Fitted values in the order of x, the residual sum of squares, the smoother's trace, AICC and λ."""

    penalty: float


class _LoessArguments(Settings):
    span: Span = (0.0, 1.0)
    search: SpanSearch = PAPER.span_search
    degree: LoessDegree = PAPER.loess_degree
    direct: bool = PAPER.loess_direct


class _SplineArguments(Settings):
    penalty: Penalty = (0.0, 1e10)
    knots: Knots = PAPER.knots
    degree: SplineDegree = PAPER.spline_degree
    order: DifferenceOrder = PAPER.difference_order


def loess(
    x: ArrayLike,
    y: ArrayLike,
    span: float | Range | None = None,
    *,
    search: SpanSearch = PAPER.span_search,
    degree: int = PAPER.loess_degree,
    direct: bool = PAPER.loess_direct,
) -> LoessFit:
    """Fit LOESS, with the defaults of SAS PROC LOESS.

    `span` is the share of the points in each local fit, or the range in which AICC chooses it: by default, 0 to 1.
    `search` is "golden" for SAS's local minimum, or "global". `degree` is 1 or 2. A `direct` fit is made at every
    point, rather than interpolated between the vertices of a kd tree.

    Returns:
        The `fitted` values in the order of x, with the `span`, `rss`, `trace` and `aicc` of the fit.

    Example:
        >>> stratune.loess([1, 2, 3, 4, 5], [2, 4, 6, 8, 10], span=1).fitted.round(6).tolist()
        [2.0, 4.0, 6.0, 8.0, 10.0]
    """
    from stratune.smoothers.loess_model import fit_groups

    with python_spelling(Settings):
        given = _LoessArguments.parse({"span": span, "search": search, "degree": degree, "direct": direct})
    options = SmootherOptions(cast(Range, given.span), given.search, given.degree, given.direct)
    x, y = paired_numbers(x=x, y=y)
    return LoessFit(**_only_fit(fit_groups(x, y, np.array([0, len(x)]), options)))


def spline(
    x: ArrayLike,
    y: ArrayLike,
    penalty: float | Range | None = None,
    *,
    knots: int = PAPER.knots,
    degree: int = PAPER.spline_degree,
    order: int = PAPER.difference_order,
) -> SplineFit:
    """Fit a penalized B-spline, with the defaults of PBSPLINE in SAS PROC TRANSREG.

    `penalty` is λ, or the range in which AICC chooses it: by default, 0 to 1e10. There are `knots` evenly spaced
    interior knots between pieces of this `degree`, and differences of this `order` are penalized.

    Returns:
        The `fitted` values in the order of x, with the `penalty`, `rss`, `trace` and `aicc` of the fit.

    Example:
        >>> stratune.spline([1, 2, 3, 4, 5], [2, 4, 6, 8, 10], penalty=1).fitted.round(3).tolist()
        [2.0, 4.0, 6.0, 8.0, 10.0]
    """
    from stratune.smoothers.spline_model import fit_groups

    with python_spelling(Settings):
        given = _SplineArguments.parse({"penalty": penalty, "knots": knots, "degree": degree, "order": order})
    options = SmootherOptions(
        penalty=cast(Range, given.penalty), knots=given.knots, spline_degree=given.degree, difference_order=given.order
    )
    x, y = paired_numbers(x=x, y=y)
    return SplineFit(**_only_fit(fit_groups(x, y, np.array([0, len(x)]), options)))


def _only_fit(fits: GroupFits) -> dict[str, Any]:
    fits.weights.flags.writeable = False
    return {"fitted": fits.weights, **{name: float(values[0]) for name, values in fits.parameters.items()}}


def paired_numbers(**sequences: ArrayLike) -> list[Floats]:
    """Check that the named sequences hold finite numbers, equally many and at least one."""
    arrays = [_numbers(name, values) for name, values in sequences.items()]
    if len(set(map(len, arrays))) > 1:
        raise InputError(f"{listing(sequences)} must be equally long, but have {listing(map(len, arrays))} values.")
    return arrays


def _numbers(name: str, values: ArrayLike) -> Floats:
    try:
        array = np.asarray(values)
        if array.dtype.kind in "cmM":
            raise TypeError(f"it holds {array.dtype}")
        numbers = np.require(array, np.float64, ["C", "W"]) if array.ndim else array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a sequence of real numbers: {error}.") from None
    if numbers.ndim != 1 or not len(numbers):
        raise InputError(f"{name} must be a flat sequence of one or more numbers, but has the shape {numbers.shape}.")
    if np.ma.is_masked(values) or not abs(numbers).max() < _LARGEST_VALUE:
        unusable = np.flatnonzero(~(abs(numbers) < _LARGEST_VALUE) | np.ma.getmask(values))
        raise InputError(
            f"{name} is missing, infinite or beyond ±{_LARGEST_VALUE:g} at position {listing(unusable)}, counting "
            "from 0. Leave those points out."
        )
    return numbers
