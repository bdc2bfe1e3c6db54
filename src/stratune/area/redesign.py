"""Tying a new design to the earlier one, and saying what was kept."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from stratune.area.ernst import Ernst
from stratune.area.inputs.previous import Previous
from stratune.area.nearness import ties_to_strata
from stratune.area.ohlsson import Ohlsson
from stratune.area.overlap import Independent, OverlapPlan, Redesign, link
from stratune.area.psus import Psus
from stratune.area.selection import FreshDraw, Sampler
from stratune.area.settings import DesignSettings, OverlapMethod
from stratune.area.turnover import statuses, whole_numbers
from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.errors import InputError, listing
from stratune.core.matching import ABSENT, positions

PLANS: dict[OverlapMethod, Callable[[Redesign], OverlapPlan]] = {
    "ohlsson": Ohlsson,
    "ernst": Ernst,
    "independent": Independent,
}


@dataclass(frozen=True, eq=False)
class Selection:
    """A sample, and what the result says of how it was drawn."""

    sample: Bools
    headline: dict[str, Any]
    """At least `generation` and `independent_strata`."""
    psu_columns: dict[str, Any] = field(default_factory=dict)
    county_columns: dict[str, Any] = field(default_factory=dict)
    tables: dict[str, pl.DataFrame] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


class RedesignDraw(Sampler):
    """Draws the earlier sample afresh too, so that each PSU has its probability and the real sample plays no part."""

    def __init__(self, redesign: Redesign, method: OverlapMethod, earlier: Sampler) -> None:
        self.redesign, self.design, self.earlier = redesign, redesign.new, earlier
        self.plan = PLANS[method](redesign)

    def draw(self, rng: np.random.Generator) -> Bools:
        """Select an old sample, and from it a new one."""
        return self.plan.draw(self.earlier.draw(rng), rng)


class PsuCrosswalk:
    """How the new PSUs follow from the old. It needs no strata, so that mistakes show before the search begins."""

    def __init__(self, previous: Previous, psus: Psus) -> None:
        self.previous, self.psus = previous, psus
        self.method = _method(psus.settings, previous)
        self.warnings = list(previous.warnings)
        self.old_of = old_of = self._old_psus()
        possible = np.append(previous.design.probabilities > 0, False)[old_of]
        self.links = link(np.where(possible, old_of, ABSENT), psus.psu_of, psus.county_sizes)
        if not len(self.links.shares):
            raise InputError(f"No PSU of {previous.source.name} that could be selected has any size in the frame.")

    def ties(self, keep_strata: float) -> Floats | None:
        """What holds the new strata near the old ones."""
        weight = keep_strata * sum(self.psus.settings.weights)
        return ties_to_strata(self.previous.design, self.links, self.psus.group, weight) if weight else None

    def sampler(self, fresh: FreshDraw) -> RedesignDraw:
        """The way of drawing a new design, given the way in which it would be drawn without an earlier one."""
        redesign = Redesign(self.previous.design, fresh.design, self.links, fresh)
        return RedesignDraw(redesign, self.method, self.previous.sampler())

    @property
    def leaves_strata_independent(self) -> bool:
        """Whether the new strata are independent of each other."""
        return self.method != "ernst" and not self.psus.settings.is_balanced

    def select(self, sampler: RedesignDraw, rng: np.random.Generator) -> Selection:
        """Draw the new sample. A PSU adds to the overlap by the share of its size that was in the old sample."""
        previous, redesign, plan, design = self.previous, sampler.redesign, sampler.plan, sampler.design
        sample = plan.draw(previous.sample, rng)
        covered, changes = redesign.covered(previous.sample), self._changes()
        figures = {
            "expected_overlap": plan.expected_overlap(),
            "independent_overlap": Independent(redesign).expected_overlap(),
            "achieved_overlap": covered * sample,
        }
        drawn = ~self.psus.self_representing
        overlap = {name: np.bincount(design.strata[drawn], values[drawn]) for name, values in figures.items()}
        headline = {
            "generation": previous.generation + 1,
            "independent_strata": self.leaves_strata_independent,
            "overlap_method": self.method,
            **{name: values.sum() for name, values in overlap.items()},
            "expected_overlap_is_exact": self.method != "ernst" or previous.is_race,
            "psu_changes": self._counts(changes),
        }
        tables = {
            "overlap": pl.DataFrame(overlap).select(pl.int_range(1, pl.len() + 1).alias("stratum"), pl.all()),
            "previous_psus": self._previous_psus(sample),
        }
        psu_status = statuses(sample, sample & (covered > 0))
        was_in = np.append(previous.sample, False)[self.old_of]
        headline |= whole_numbers(psu_status, tables["previous_psus"])
        psu_columns = {"previous_share": covered, "change": changes, "status": psu_status}
        county_columns = {"status": statuses(sample[self.psus.psu_of], was_in)}
        return Selection(sample, headline, psu_columns, county_columns, tables, self.warnings)

    def _changes(self) -> pl.Series:
        """Whether each PSU is new, has the same counties as one old PSU, or has changed."""
        old, new, shares = self.links
        changes = np.full(len(self.psus.codes), "new", dtype=object)
        changes[new] = "changed"
        changes[new[(np.bincount(old)[old] == 1) & (np.bincount(new)[new] == 1) & (shares == 1)]] = "same"
        return pl.Series("change", changes.tolist())

    def _counts(self, changes: pl.Series) -> dict[str, int]:
        """The number of PSUs with each kind of change. A PSU was self-representing if most of its size was."""
        old, new, shares = self.links
        certain = self.psus.self_representing
        was_certain = np.bincount(new, shares * (self.previous.design.probabilities[old] == 1), len(certain)) > 0.5
        return {
            **{kind: int((changes == kind).sum()) for kind in ("same", "changed", "new")},
            "gone": len(self.previous.codes) - len(np.unique(old)),
            "newly_self_representing": int((certain & ~was_certain).sum()),
            "no_longer_self_representing": int((was_certain & ~certain).sum()),
        }

    def _previous_psus(self, sample: Bools) -> pl.DataFrame:
        """The earlier design, and whether any county of each PSU that it selected is in the new sample."""
        previous = self.previous
        in_sample = np.isin(np.arange(len(previous.codes)), self.links.old[sample[self.links.new]])
        return pl.DataFrame(
            {
                "psu": previous.codes,
                **({} if previous.names is None else {"name": previous.names}),
                "stratum": previous.stratum_codes,
                "probability": previous.design.probabilities,
                "selected": previous.sample,
                "kept": previous.sample & in_sample,
            }
        )

    def _old_psus(self) -> Ints:
        """Each county's PSU in the earlier design, or `ABSENT`."""
        previous, psus, source = self.previous, self.psus, self.previous.source.name
        if previous.counties is None:
            return positions(psus.codes, "the frame", previous.codes, source)[psus.psu_of]
        rows = positions(psus.frame.ids, "the frame", previous.counties, source)
        arrived = psus.frame.ids.filter(rows == ABSENT)
        left = previous.counties.filter(~np.isin(np.arange(len(previous.counties)), rows)).sort()
        if len(arrived) or len(left):
            self.warnings.append(
                f"Counties in the new frame alone: {listing(arrived) or 'none'}. In {source} alone: "
                f"{listing(left) or 'none'}. If any has only changed its id, --previous-ids lets it count as kept."
            )
        return np.append(previous.psu_of, ABSENT)[rows]


def _method(settings: DesignSettings, previous: Previous) -> OverlapMethod:
    """Ernst's method, unless independent strata are wanted and Ohlsson's can give them."""
    wanted = settings.overlap
    if wanted == "ohlsson" and previous.design.sample_counts.max() > 1:
        raise InputError(
            f"Ohlsson's method needs one PSU a stratum, and {previous.source.name} has more. Use --overlap ernst."
        )
    if wanted == "ohlsson" and not previous.independent:
        cause, cure = "were not: a balanced draw or Ernst's method ties them together", ""
        if previous.result is None:
            cause, cure = "may not have been", " If they were, say so with --previous-independent."
        raise InputError(
            "Ohlsson's method would bias the probabilities unless the earlier strata were drawn independently, and "
            f"those of {previous.source.name} {cause}. Use --overlap ernst.{cure}"
        )
    can_race = previous.is_race and not settings.is_balanced and settings.psus_per_stratum == 1
    return wanted or ("ohlsson" if can_race else "ernst")
