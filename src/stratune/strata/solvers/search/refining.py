"""Improving a partition by annealing one region after another."""

from collections.abc import Sequence

import numpy as np

from stratune.core.arrays import Ints
from stratune.strata.numbering import renumbered
from stratune.strata.problem import Problem, objective_value
from stratune.strata.solvers.search.budget import Budget
from stratune.strata.solvers.search.cooling import Recipe, anneal
from stratune.strata.solvers.search.crossing import crossed, faults
from stratune.strata.solvers.search.regions import disputed_strata, nearby_strata, restricted
from stratune.strata.solvers.search.seeding import grafted, halved, relocated

RANGES = {
    "extent": (4, 24),
    "sweeps": (150, 1200),
    "hot": (0.25, 4),
    "cold": (0.015, 0.2),
    "stiffness": (0.25, 4),
    "charge": (0.1, 0.6),
}
"""No one recipe suits every frame, so each region draws its own from these, evenly on a log scale."""
FEW_MEMBERS = 7
"""Strata of fewer units are hard to pack, and a soft chain is seldom feasible, so it is made stiffer."""
GRAFT_CHANCE = 0.4
LONGEST_SHARE = 0.02
"""Of all the work, for one region."""
SETTING_UP = 15_000
"""Setting up a region takes about as long as this many proposals, and is counted as such. No chain is shorter."""


def refined(
    problem: Problem, labels: Ints, donors: Sequence[Ints], proposals: int, budget: Budget, rng: np.random.Generator
) -> Ints:
    """A partition that is no worse, after about so many proposals. `donors` are other partitions to borrow from."""
    labels = labels.copy()
    while proposals > 0 and not budget.must_stop:
        drawn = {name: low * (high / low) ** rng.random() for name, (low, high) in RANGES.items()}
        extent = min(problem.n_strata, int(drawn.pop("extent")))
        drawn["stiffness"] *= max(1, FEW_MEMBERS * problem.n_strata / problem.n_units) ** 2
        donor = _donor(problem, labels, donors, rng)
        if donor is None:
            region = nearby_strata(problem, labels, _first_stratum(problem, labels, rng), extent, rng)
        else:
            region = disputed_strata(problem, labels, donor, extent, rng)
        units = np.flatnonzero(np.isin(labels, region))
        part, present = restricted(problem, units, region), np.searchsorted(region, labels[units])
        start = _shaken(part, present, rng) if donor is None else grafted(labels[units], donor[units], region)
        recipe = Recipe(SETTING_UP + budget.affordable(len(units) * drawn.pop("sweeps"), LONGEST_SHARE), **drawn)
        annealed = anneal(part, start, objective_value(part, present), recipe, budget, rng)
        labels[units] = region[crossed(part, present, annealed)]
        budget.spend(SETTING_UP)
        proposals -= recipe.proposals + SETTING_UP
    return labels


def _donor(problem: Problem, labels: Ints, donors: Sequence[Ints], rng: np.random.Generator) -> Ints | None:
    """Now and then, a different partition that is numbered like this one."""
    if rng.random() >= GRAFT_CHANCE:
        return None
    donor = renumbered(problem, donors[int(rng.integers(len(donors)))], like=labels)
    return None if np.array_equal(donor, labels) else donor


def _first_stratum(problem: Problem, labels: Ints, rng: np.random.Generator) -> int:
    """Any stratum, but one that breaks a constraint while there is one."""
    faulty = np.flatnonzero(faults(problem, labels))
    return int(rng.choice(faulty) if len(faulty) else rng.integers(problem.n_strata))


def _shaken(part: Problem, labels: Ints, rng: np.random.Generator) -> Ints:
    """A region as it is, or with one stratum moved, or cut afresh."""
    chance = rng.random()
    if chance < 0.5:
        return labels
    return relocated(part, labels, rng) if chance < 0.8 else halved(part, rng)
