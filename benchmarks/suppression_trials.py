"""Single trials of complementary suppression, which its benchmark and its tests repeat."""

from collections import Counter

import numpy as np

from benchmarks.random_tables import Textbook, as_released, random_hierarchy, random_result
from stratune.business.disclosure.audit import audit
from stratune.business.disclosure.rules import unsafe
from stratune.business.disclosure.withholding import SHOWN, shown_so_far, withhold

SMALL = (
    {"shape": (9,)},
    {"shape": (3, 3)},
    {"shape": (2, 4)},
    {"shape": (3, 4), "kinds": ["a"]},
    {"shape": (4,), "variables": ("oil", "water", "liquids")},
    {"shape": (2, 2, 2), "kinds": ["ab", "a", "c"]},
)


def excess_cost(seed):
    """How far the chosen figures' levels exceed those of the cheapest set that brute force finds, as a share."""
    tables, summary = random_result(np.random.default_rng(seed), **SMALL[seed % len(SMALL)], sensitive=0.25)
    textbook = Textbook(tables, summary)
    withheld = withhold(tables, summary, None).hides(textbook.rows)
    assert textbook.protects(withheld)
    return (withheld @ textbook.level + 1) / (textbook.least_cost() + 1) - 1


def exposures(decision):
    (figures,) = decision.families
    return audit(figures, decision.reason == SHOWN)


def over_releases(seed, releases=4):
    """Counts from the releases of one random hierarchy, each of which adds a period and revises two."""
    rng, counts, earlier = np.random.default_rng(seed), Counter(), None
    final = random_hierarchy(rng, releases)
    for periods in range(1, releases + 1):
        tables, summary = as_released(rng, *final, periods)
        decision = withhold(tables, summary, earlier)
        textbook = Textbook(tables, summary, summary["periods"][-1])
        counts.update("already out" if found.by_earlier_releases else "exposed" for found in exposures(decision))
        counts["sensitive"] += unsafe(decision.families[0].verdicts.flags).sum()
        counts["proven"] += decision.proven
        if textbook.rows.height <= 40:
            counts.update({"attacked": 1, "broken": not textbook.protects(decision.hides(textbook.rows))})
        earlier = shown_so_far(tables | ({} if earlier is None else {"shown_before": earlier}), summary)
    return counts
