"""What steers the smoothers, and what they return. Nothing here needs numba."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from stratune.core.arrays import Bools, Floats

Model = Literal["loess", "spline", "bayes"]
SpanSearch = Literal["golden", "global"]
Range = tuple[float, float]


@dataclass(frozen=True)
class SmootherOptions:
    """The defaults are the paper's settings. A range whose ends are equal fixes its parameter."""

    span: Range = (0.0, 0.8)
    span_search: SpanSearch = "golden"
    loess_degree: int = 1
    loess_direct: bool = False

    penalty: Range = (0.0, 1000.0)
    knots: int = 100
    spline_degree: int = 3
    difference_order: int = 3

    prior_weight: Range = (1.0, 100.0)
    prior_tau: Range = (0.1, 1.0)
    prior_mu: tuple[float, float] = (0.0, 0.001)
    prior_nu: Range = (20.0, 100.0)
    prior_sigma: tuple[float, float] = (0.01, 0.01)
    prior_alpha: Range = (0.01, 2.5)


class GroupFits(NamedTuple):
    """Fitted weights in the rows' order; each parameter by group; and which fits to trust."""

    weights: Floats
    parameters: dict[str, Floats]
    accurate: Bools


MODEL_SETTINGS: dict[Model, tuple[str, ...]] = {
    "loess": ("span", "span_search", "loess_degree", "loess_direct"),
    "spline": ("penalty", "knots", "spline_degree", "difference_order"),
    "bayes": ("prior_weight", "prior_tau", "prior_mu", "prior_nu", "prior_sigma", "prior_alpha"),
}
