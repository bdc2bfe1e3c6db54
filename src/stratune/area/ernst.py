"""Ernst's (1986) overlap programme, which needs no independence between the old strata.

Each new stratum consults one old stratum i, chosen with probability y_i. Ernst has a variable for every outcome of i
and every new PSU k. Outcomes that have no county in common with k all gain the same, so they are pooled here:

    direct_sk   the probability of consulting i, finding its PSU s selected, and selecting the linked k
    pooled_ik   the probability of consulting i and selecting k in any other way

    Σ_k direct_sk ≤ p_s y_i      Σ direct + Σ pooled = y_i for each i, and = π_k for each k

The optimum is the same, and the programme grows with the PSUs rather than with their square.

An old stratum with n selected PSUs is consulted about all of them, so its flows add up to n y_i. The probabilities
given the old sample are linear in its indicators, so they need none of its joint probabilities.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from stratune.area.overlap import Independent, PsuLinks, Redesign
from stratune.area.selection import least_of_each
from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.errors import RunError
from stratune.core.sums import members_of, ratio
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
    pair_count: Ints
    """The number of PSUs selected in the pair's old stratum."""


class Ernst:
    """The plan that solves the programme for all new strata."""

    def __init__(self, redesign: Redesign) -> None:
        self.given = redesign
        self.redesign = redesign = replace(redesign, new=redesign.new.separated())
        self.network = _network(redesign)
        self.direct, self.pooled = _made_exact(redesign, self.network, *_solve(redesign))
        if redesign.new.sample_counts.max() > 1:
            self.direct, self.pooled = _kept_below_one(redesign, self.network, self.direct, self.pooled)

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
        return self.given.draw_with(np.minimum(self.conditional_probabilities(old_sample), 1), rng)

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
    pair_count = np.zeros(len(pools), dtype=np.int64)
    pair_count[link_pair] = redesign.old.sample_counts[redesign.old.strata[links.old]]
    chances = redesign.old.probabilities[outcome_psu]
    return Network(link_pair, link_outcome, link_pool, pool_pair, pool_psu, outcome_pair, chances, pair_count)


def _gains(redesign: Redesign, network: Network) -> tuple[Floats, Floats]:
    """What each direct and pooled variable adds to the overlap, beyond what its PSU usually has from that stratum."""
    old, _, shares = redesign.links
    usual = totals(shares * redesign.old.probabilities[old], network.link_pool, len(network.pool_psu))
    usual /= network.pair_count[network.pool_pair]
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

    from stratune.core.programmes import Programme

    def sums(labels: Ints) -> "sparse.csr_array":
        return sparse.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))

    direct_gains, pooled_gains = _gains(redesign, network)
    psus, psu_of = np.unique(np.append(redesign.links.new, network.pool_psu), return_inverse=True)
    by_pair = sums(np.append(network.link_pair, network.pool_pair))
    n_pairs, n_links = by_pair.shape[0], len(direct_gains)
    balances = sparse.block_array([[by_pair, -sparse.eye_array(n_pairs)], [sums(psu_of), None]])
    supplies = sums(network.outcome_pair).multiply(_supply_shares(network)).T
    limits = sparse.hstack(
        [sums(network.link_outcome), sparse.csr_array((supplies.shape[0], len(pooled_gains))), -supplies]
    )
    wanted = np.append(np.zeros(n_pairs), redesign.new.probabilities[psus])
    n_limits, n_others = limits.shape[0], len(pooled_gains) + n_pairs
    programme = Programme(np.append(np.full(n_limits, -np.inf), wanted), np.append(np.zeros(n_limits), wanted))
    programme.add_columns(
        -np.concatenate([direct_gains, pooled_gains, np.zeros(n_pairs)]),
        sparse.vstack([limits, balances]),
        np.append(redesign.old.probabilities[redesign.links.old], np.full(n_others, np.inf)),
    )
    if (answer := programme.relaxed()) is None:
        raise RunError("Ernst's programme was not solved. Please report this, and use --overlap independent meanwhile.")
    flows = np.maximum(answer.values, 0)
    return flows[:n_links], flows[n_links:-n_pairs]


def _made_exact(redesign: Redesign, network: Network, direct: Floats, pooled: Floats) -> tuple[Floats, Floats]:
    """Meet the constraints to rounding error. The solver's tolerance may exceed a tiny PSU's whole probability."""
    wanted, link_psu = redesign.new.probabilities, redesign.links.new
    given = totals(direct, link_psu, len(wanted)) + totals(pooled, network.pool_psu, len(wanted))
    scale = _shrinkage(given, wanted)
    shortfall = np.maximum(wanted - given, 0)[network.pool_psu] * least_of_each(network.pool_psu, -pooled)
    direct, pooled = direct * scale[link_psu], pooled * scale[network.pool_psu] + shortfall

    consulted = np.bincount(network.link_pair, direct) + np.bincount(network.pool_pair, pooled)
    supply = _supply_shares(network) * consulted[network.outcome_pair]
    within = direct * _shrinkage(totals(direct, network.link_outcome, len(supply)), supply)[network.link_outcome]
    return within, pooled + totals(direct - within, network.link_pool, len(pooled))


def _supply_shares(network: Network) -> Floats:
    """The share of its pair's flows that each outcome can carry."""
    return np.asarray(network.outcome_probability / network.pair_count[network.outcome_pair])


def _kept_below_one(redesign: Redesign, network: Network, direct: Floats, pooled: Floats) -> tuple[Floats, Floats]:
    """With several draws in a stratum, a PSU could be both kept and drawn from the pool. Pool more until none can be.

    A PSU gives up its own direct flow first, and when that is not enough its whole stratum gives up some.
    """
    new, links, n = redesign.new, redesign.links, len(redesign.new.strata)
    while True:
        excess = _greatest_probabilities(redesign, network, direct, pooled) - 1
        excess[(excess < 1e-12) | (new.sample_counts == 1)[new.strata]] = 0
        if not excess.any():
            return direct, pooled
        own = totals(direct / redesign.old.probabilities[links.old], links.new, n)
        is_stuck = np.bincount(new.strata, excess > own) > 0
        kept = (
            np.where(excess > 0, np.maximum(0.998 - ratio(excess, 2 * own, 1.0), 0), 1)
            * (1 - 0.03 * is_stuck)[new.strata]
        )
        released = direct * (1 - kept[links.new])
        direct, pooled = direct - released, pooled + totals(released, network.link_pool, len(pooled))


def _greatest_probabilities(redesign: Redesign, network: Network, direct: Floats, pooled: Floats) -> Floats:
    """A bound on each PSU's probability, whichever PSUs the old sample holds."""
    counts, pools = network.pair_count, np.bincount(network.pool_pair, pooled)
    consulted = (pools + np.bincount(network.link_pair, direct)) / counts
    given = direct / redesign.old.probabilities[redesign.links.old]
    unspent = consulted[network.outcome_pair] - np.bincount(network.link_outcome, given)
    has_unlinked = np.bincount(network.outcome_pair, network.outcome_probability) < counts * (1 - 1e-12)
    most_unspent = consulted * has_unlinked
    np.maximum.at(most_unspent, network.outcome_pair, unspent)
    shares = ratio(pooled, pools[network.pool_pair], 0.0)
    usual = shares * most_unspent[network.pool_pair]
    beyond = np.maximum(
        given + (shares[network.link_pool] * unspent[network.link_outcome]) - usual[network.link_pool], 0
    )
    greatest = np.zeros(len(pooled))
    np.maximum.at(greatest, network.link_pool, beyond)
    n_selected = counts[network.pool_pair]
    by_pool = n_selected * usual + np.minimum(totals(beyond, network.link_pool, len(pooled)), n_selected * greatest)
    return totals(by_pool, network.pool_psu, len(redesign.new.strata))


def _shrinkage(amounts: Floats, limits: Floats) -> Floats:
    """The factors that bring amounts within their limits."""
    return np.divide(limits, amounts, out=np.ones(len(amounts)), where=amounts > limits)
