"""From a frame and its settings to the way of drawing, and trial draws by it."""

from typing import NamedTuple

import numpy as np

from stratune.area.balanced import BalancedDraw, exactly_controlled
from stratune.area.frame import PsuFrame
from stratune.area.selection import AreaDesign, FreshDraw, IndependentDraw, Sampler
from stratune.core.arrays import Floats, Ints
from stratune.core.errors import InputError, listing
from stratune.core.seeds import random_stream

MOST_LOGARITHMS = 6
MOST_CROSSING = 100
"""The most categories that cut across those which are held exactly. A draw's work grows with their square."""
FEWEST_TRIALS, USUAL_TRIALS = 200, 1000
TRIAL_PSUS = 100_000
"""Large samples get fewer trials, so that they hold about this many PSUs in all."""


class Balancing(NamedTuple):
    """The totals that a balanced draw keeps near their truth, PSU × variable."""

    totals: Floats
    weights: Floats
    helpers: Floats


def balancing(frame: PsuFrame) -> Balancing:
    """The design variables and `balance`, and as helpers the logarithms of the size and of positive variables.

    Balance helps another variable as far as that is a linear function of these, and logarithms let the function bend.
    """
    settings, sizes, measured = frame.settings, frame.psus.sizes, frame.variables.measured
    weight_of = dict(zip(settings.variables, np.sqrt(settings.weights), strict=True))
    weight_of |= {name: max(weight_of.values()) for name in settings.balance if name not in frame.categorical}
    fitted = [name for name, weight in weight_of.items() if weight > 0]
    means = [measured[name].means.values[:, 0] for name in fitted if name not in frame.categorical]
    positive = [np.where(sizes > 0, values, 1) for values in (sizes, *means) if (values[sizes > 0] > 0).all()]
    helpers = [sizes * np.log(values) for values in positive[:MOST_LOGARITHMS]]
    widths = [measured[name].totals.shape[1] for name in fitted]
    weights = np.repeat([weight_of[name] for name in fitted] / np.sqrt(widths), widths) / max(weight_of.values())
    totals = np.hstack([measured[name].totals for name in fitted])
    return Balancing(totals, weights, np.column_stack(helpers))


def sampler_for(frame: PsuFrame, design: AreaDesign) -> FreshDraw:
    """The draw that the settings ask for."""
    if not frame.settings.is_balanced:
        return IndependentDraw(design)
    categories = [numbers for numbers, _ in frame.controls.values()]
    exact = exactly_controlled(design, categories)
    crossing = {name: len(codes) for at, (name, (_, codes)) in enumerate(frame.controls.items()) if at not in exact}
    if sum(crossing.values()) > MOST_CROSSING:
        raise InputError(
            f"--balance can hold nested columns exactly, and up to {MOST_CROSSING} further categories nearly. "
            f"There are {sum(crossing.values()):,} in {listing(crossing)}. Leave a column out, or join its categories."
        )
    totals, weights, helpers = balancing(frame)
    return BalancedDraw(design, totals, categories, weights, helpers)


def trial_draws(sampler: Sampler, wanted: int | None, seed: int, jobs: int | None) -> Ints:
    """Samples from random numbers of their own. Unless they are `wanted` as a table, the seed does not move them."""
    design = sampler.design
    n = int(np.clip(TRIAL_PSUS // design.sample_counts.sum(), FEWEST_TRIALS, USUAL_TRIALS))
    rng = random_stream(seed if wanted else 0, "trials", design.strata, design.probabilities)
    return sampler.draws(max(n, wanted or 0), rng, jobs)
