"""Complementary suppression: against brute force, under the audit over several releases, and on large tables."""

from collections import Counter

import numpy as np

from benchmarks.measuring import markdown_table, timed
from benchmarks.random_tables import random_result
from benchmarks.suppression_trials import excess_cost, exposures, over_releases
from stratune.business.disclosure.rules import unsafe
from stratune.business.disclosure.withholding import SHOWN, withhold

LARGE = {
    "100 × 100, with both margins": {"shape": (100, 100), "sensitive": 0.05},
    "50 × 20 × 10, with the totals of `estimate`": {
        "shape": (50, 20, 10),
        "kinds": ["ab", "a", "b", "c"],
        "sensitive": 0.05,
    },
}


def run(data, small=60, hierarchies=200, periods=13):
    excess = np.array([excess_cost(seed) for seed in range(small)])
    counts = sum(map(over_releases, range(hierarchies)), Counter())
    rows = []
    for name, options in LARGE.items():
        tables, summary = random_result(np.random.default_rng(0), periods=periods, **options)
        decision, choosing = timed(withhold, tables, summary, None)
        exposed, auditing = timed(exposures, decision)
        sensitive, withheld = unsafe(decision.families[0].verdicts.flags).sum(), (decision.reason != SHOWN).sum()
        rows.append(
            [name, f"{sensitive:,}", f"{withheld - sensitive:,}", len(exposed), f"{choosing:.1f}", f"{auditing:.1f}"]
        )
    header = [
        f"10,000 cells in {periods} periods",
        "Sensitive",
        "Covers",
        "Exposed",
        "Seconds to choose",
        "Seconds to audit",
    ]
    return (
        f"On {small} small tables, the choice had the least cost that brute force found in {(excess < 1e-9).sum()}. "
        f"The largest excess was {excess.max():.4%}.\n\n"
        f"In four releases of each of {hierarchies} random hierarchies there were {counts['sensitive']:,} sensitive "
        f"figures, of which the audit found {counts['exposed']} exposed. Another {counts['already out']} had become "
        f"sensitive by a revision, after earlier releases had told too much of them. {counts['proven']:,} releases "
        f"were proven cheapest. A textbook attack on the newest period broke {counts['broken']} of the "
        f"{counts['attacked']:,} that were small enough for it.\n\n{markdown_table(header, rows)}"
    )
