"""The smoothers' settings, as users give them."""

from functools import partial
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo

from stratune.commands.settings import Several
from stratune.core.errors import listing, option
from stratune.smoothers.options import Range, SmootherOptions, SpanSearch

PAPER = SmootherOptions()


def _check_range(least: float, most: float, values: tuple[float, ...], info: ValidationInfo) -> Range:
    if len(values) not in (1, 2) or not least <= values[0] <= values[-1] <= most:
        raise ValueError(
            f"{option(str(info.field_name))} takes one value, or the lower and upper end of a range, from {least:g} to "
            f"{most:g}. It was given {listing(f'{value:g}' for value in values) or 'none'}."
        )
    return values[0], values[-1]


def _within(least: float, most: float) -> AfterValidator:
    return AfterValidator(partial(_check_range, least, most))


def _check_pair(least_first: float, values: tuple[float, ...], info: ValidationInfo) -> tuple[float, ...]:
    if len(values) != 2 or not (least_first <= values[0] <= 1e12 and 1e-30 <= values[1] <= 1e30):
        raise ValueError(
            f"{option(str(info.field_name))} takes two values, the first from {least_first:g} to 1e+12 and the second "
            f"from 1e-30 to 1e+30. It was given {listing(f'{value:g}' for value in values) or 'none'}."
        )
    return values


def _check_span(span: Range) -> Range:
    if span[1] == 0:
        raise ValueError("--span is the share of the points in each local fit, so it must be above 0.")
    return span


def _check_room(limits: Range) -> Range:
    if limits[1] < 1.01 * limits[0]:
        raise ValueError("--prior-weight must leave the weights room to move: give two ends, such as 1,100.")
    return limits


Span = Annotated[Several[float], _within(0, 1), AfterValidator(_check_span)]


LoessDegree = Annotated[int, Field(ge=1, le=2)]


Penalty = Annotated[Several[float], _within(0, 1e12)]


Knots = Annotated[int, Field(ge=0, le=2000)]


SplineDegree = Annotated[int, Field(ge=0, le=5)]


DifferenceOrder = Annotated[int, Field(ge=1, le=4)]


class SmootherSettings(BaseModel):
    """The fields of `SmootherOptions`, as users give them. One value in place of a range fixes the parameter."""

    model_config = ConfigDict(defer_build=True)

    span: Span = Field(default=PAPER.span, description="LOESS: the span, or the range in which AICC chooses it.")
    span_search: SpanSearch = Field(
        default=PAPER.span_search, description="LOESS: seek a local minimum of AICC as SAS does, or try every span."
    )
    loess_degree: LoessDegree = Field(default=PAPER.loess_degree, description="LOESS: degree of the local fits.")
    loess_direct: bool = Field(
        default=PAPER.loess_direct, description="LOESS: fit at every point, rather than interpolate as SAS does."
    )
    penalty: Penalty = Field(
        default=PAPER.penalty, description="Spline: lambda, or the range in which AICC chooses it."
    )
    knots: Knots = Field(default=PAPER.knots, description="Spline: number of evenly spaced interior knots.")
    spline_degree: SplineDegree = Field(default=PAPER.spline_degree, description="Spline: degree of the pieces.")
    difference_order: DifferenceOrder = Field(
        default=PAPER.difference_order, description="Spline: order of the differences that are penalized."
    )
    prior_weight: Annotated[Several[float], _within(0.001, 1e9), AfterValidator(_check_room)] = Field(
        default=PAPER.prior_weight, description="Bayes: range of the weights; design weights outside it widen it."
    )
    prior_tau: Annotated[Several[float], _within(1e-4, 100)] = Field(
        default=PAPER.prior_tau, description="Bayes: range of tau, the precision of a weight about its design weight."
    )
    prior_mu: Annotated[Several[float], AfterValidator(partial(_check_pair, -1e12))] = Field(
        default=PAPER.prior_mu, description="Bayes: mean and precision of the normal prior on the residuals' centre."
    )
    prior_nu: Annotated[Several[float], _within(2, 1000)] = Field(
        default=PAPER.prior_nu, description="Bayes: range of nu, the residuals' degrees of freedom."
    )
    prior_sigma: Annotated[Several[float], AfterValidator(partial(_check_pair, 0))] = Field(
        default=PAPER.prior_sigma, description="Bayes: shape and scale of the inverse gamma prior on sigma."
    )
    prior_alpha: Annotated[Several[float], _within(0, 5)] = Field(
        default=PAPER.prior_alpha,
        description="Bayes: range of alpha, the power of the weight in a residual's precision.",
    )

    def smoother_options(self) -> SmootherOptions:
        """These settings, for the numerical code."""
        return SmootherOptions(**{name: getattr(self, name) for name in SmootherSettings.model_fields})
