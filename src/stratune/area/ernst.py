"""Ernst's (1986) overlap programme, which needs no independence between the old strata.

Each new stratum consults one old stratum i, chosen with probability y_i. Ernst has a variable for every outcome of i
and every new PSU k. Outcomes that have no county in common with k all gain the same, so they are pooled here:

    direct_sk   the probability of consulting i, finding its PSU s selected, and selecting the linked k
    pooled_ik   the probability of consulting i and selecting k in any other way

    Σ_k direct_sk ≤ p_s y_i      Σ direct + Σ pooled = y_i for each i, and = π_k for each k

The optimum is the same, and the programme grows with the PSUs rather than with their square.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from stratune.area.overlap import Independent, PsuLinks, Redesign
from stratune.area.selection import AreaDesign, draw, least_of_each
from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.sums import members_of
from stratune.strata.problem import totals

LINKS_AT_ONCE = 1000
"""New strata are separate programmes. They are solved in batches of about this size, which is quickest."""


class Network(NamedTuple):
    """The variables. A pair is a new and an old stratum, and an outcome is a pair and an old PSU."""

    link_pair: Ints
    link_outcome: Ints
    link_pool: Ints
    """The pooled variable of each link's pair and new PSU."""
    pool_pair: Ints
    pool_psu: Ints
    outcome_pair: Ints
    outcome_probability: Floats


class Ernst:
    """The plan that solves the programme for all new strata."""

    def __init__(self, redesign: Redesign) -> None:
        self.redesign = redesign
        self.network = _network(redesign)
        self.direct, self.pooled = _made_exact(redesign, self.network, *_solve(redesign))

    def conditional_probabilities(self, old_sample: Bools) -> Floats:
        """Each new PSU's probability given the old sample. Its mean over old samples is the new probability."""
        old, new, links, network = self.redesign.old, self.redesign.new, self.redesign.links, self.network
        direct = self.direct * old_sample[links.old] / old.probabilities[links.old]
        pools = np.bincount(network.pool_pair, self.pooled)
        unspent = np.maximum(pools + np.bincount(network.link_pair, self.direct - direct), 0)
        pooled = self.pooled * (unspent / np.where(pools > 0, pools, 1))[network.pool_pair]
        probabilities = new.probabilities.copy()
        probabilities[network.pool_psu] = 0
        return probabilities + self._by_psu(direct, pooled)

    def draw(self, old_sample: Bools, rng: np.random.Generator) -> Bools:
        """Select the new sample."""
        return draw(AreaDesign(self.redesign.new.strata, self.conditional_probabilities(old_sample)), rng)

    def expected_overlap(self) -> Floats:
        """The programme's objective, which is the exact expectation if the old strata were independent."""
        direct_gains, pooled_gains = _gains(self.redesign, self.network)
        gained = self._by_psu(direct_gains * self.direct, pooled_gains * self.pooled)
        return Independent(self.redesign).expected_overlap() + gained

    def _by_psu(self, direct: Floats, pooled: Floats) -> Floats:
        n = len(self.redesign.new.strata)
        return totals(direct, self.redesign.links.new, n) + totals(pooled, self.network.pool_psu, n)


def _network(redesign: Redesign) -> Network:
    links, new = redesign.links, redesign.new
    link_pair = redesign.stratum_pairs()
    outcomes, link_outcome = np.unique(np.column_stack([link_pair, links.old]), axis=0, return_inverse=True)
    members = members_of(new.strata)
    pools = [members[new.strata[links.new[among[0]]]] for among in members_of(link_pair)]
    pool_pair = np.repeat(np.arange(len(pools)), [len(pool) for pool in pools])
    pool_psu = np.concatenate(pools)
    n = len(new.strata)
    link_pool = np.searchsorted(pool_pair * n + pool_psu, link_pair * n + links.new)
    outcome_pair, outcome_psu = outcomes.T
    return Network(
        link_pair, link_outcome, link_pool, pool_pair, pool_psu, outcome_pair, redesign.old.probabilities[outcome_psu]
    )


def _gains(redesign: Redesign, network: Network) -> tuple[Floats, Floats]:
    """What each direct and pooled variable adds to the overlap, beyond what its PSU usually has from that stratum."""
    old, _, shares = redesign.links
    usual = totals(shares * redesign.old.probabilities[old], network.link_pool, len(network.pool_psu))
    return shares - usual[network.link_pool], -usual


def _solve(redesign: Redesign) -> tuple[Floats, Floats]:
    """The optimal direct and pooled probabilities, to the solver's tolerance."""
    old, new, shares = redesign.links
    strata = redesign.new.strata[new]
    direct, pooled = np.empty(len(strata)), []
    for batch in members_of(np.cumsum(np.bincount(strata))[strata] // LINKS_AT_ONCE):
        part = replace(redesign, links=PsuLinks(old[batch], new[batch], shares[batch]))
        direct[batch], flows = _solve_batch(part, _network(part))
        pooled.append(flows)
    return direct, np.concatenate(pooled)


def _solve_batch(redesign: Redesign, network: Network) -> tuple[Floats, Floats]:
    from scipy import sparse
    from scipy.optimize import linprog

    def sums(labels: Ints) -> "sparse.csr_array":
        return sparse.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))

    direct_gains, pooled_gains = _gains(redesign, network)
    psus, psu_of = np.unique(np.append(redesign.links.new, network.pool_psu), return_inverse=True)
    by_pair = sums(np.append(network.link_pair, network.pool_pair))
    n_pairs, n_links = by_pair.shape[0], len(direct_gains)
    balances = sparse.block_array([[by_pair, -sparse.eye_array(n_pairs)], [sums(psu_of), None]])
    supplies = sums(network.outcome_pair).multiply(network.outcome_probability).T
    limits = sparse.hstack(
        [sums(network.link_outcome), sparse.csr_array((supplies.shape[0], len(pooled_gains))), -supplies]
    )
    answer = linprog(
        -np.concatenate([direct_gains, pooled_gains, np.zeros(n_pairs)]),
        A_ub=limits,
        b_ub=np.zeros(limits.shape[0]),
        A_eq=balances,
        b_eq=np.append(np.zeros(n_pairs), redesign.new.probabilities[psus]),
    )
    if not answer.success:
        raise RuntimeError(f"Ernst's programme was not solved: {answer.message}")
    flows = np.maximum(answer.x, 0)
    return flows[:n_links], flows[n_links:-n_pairs]


def _made_exact(redesign: Redesign, network: Network, direct: Floats, pooled: Floats) -> tuple[Floats, Floats]:
    """Meet the constraints to rounding error. The solver's tolerance may exceed a tiny PSU's whole probability."""
    wanted, link_psu = redesign.new.probabilities, redesign.links.new
    given = totals(direct, link_psu, len(wanted)) + totals(pooled, network.pool_psu, len(wanted))
    scale = _shrinkage(given, wanted)
    shortfall = np.maximum(wanted - given, 0)[network.pool_psu] * least_of_each(network.pool_psu, -pooled)
    direct, pooled = direct * scale[link_psu], pooled * scale[network.pool_psu] + shortfall

    consulted = np.bincount(network.link_pair, direct) + np.bincount(network.pool_pair, pooled)
    supply = network.outcome_probability * consulted[network.outcome_pair]
    within = direct * _shrinkage(totals(direct, network.link_outcome, len(supply)), supply)[network.link_outcome]
    return within, pooled + totals(direct - within, network.link_pool, len(pooled))


def _shrinkage(amounts: Floats, limits: Floats) -> Floats:
    """The factors that bring amounts within their limits."""
    return np.divide(limits, amounts, out=np.ones(len(amounts)), where=amounts > limits)
