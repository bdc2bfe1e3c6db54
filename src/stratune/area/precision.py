"""What a design is worth: its variances, in all and by domain, and how near it holds the counts of categories."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from stratune.area import variance as variances
from stratune.area.frame import PsuFrame
from stratune.area.selection import AreaDesign, proportional
from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.labels import encode
from stratune.core.sums import members_of, ratio


@dataclass(frozen=True, eq=False)
class Precision:
    """A design, with trial draws by its own procedure."""

    frame: PsuFrame
    design: AreaDesign
    trials: Ints
    independent: bool

    @cached_property
    def _variance(self) -> variances.Variance:
        return variances.design_variance(self.design, self.trials, independent=self.independent)

    @cached_property
    def _drawn(self) -> Bools:
        return ~self.frame.psus.self_representing & (self.design.probabilities > 0)

    @cached_property
    def _systematic(self) -> variances.Variance:
        """As many draws in each group, down a list that is sorted by group, controlled category and first variable.

        Every second run of the list is reversed, so that neighbours are alike where two runs meet.
        """
        frame, drawn = self.frame, self._drawn
        groups = frame.psus.group
        counts = np.rint(np.bincount(groups, self.design.probabilities * drawn)).astype(np.int64)
        keys = [groups, *(numbers for numbers, _ in frame.controls.values())]
        runs = encode(pl.DataFrame({str(place): key for place, key in enumerate(keys)}))[0]
        first = frame.variables.measured[frame.settings.variables[0]].means
        values = first.values.argmax(axis=1) if first.is_categorical else first.values[:, 0]
        order = np.lexsort((np.where(runs % 2, -values, values), runs))
        return variances.systematic_variance(
            proportional(groups, frame.psus.sizes * drawn, counts).probabilities, order
        )

    def variance_table(self, estimated: dict[str, Floats]) -> pl.DataFrame:
        """Each total's variance and CV, under this design and three simpler ones, and as replicates estimate it."""
        frame, drawn, settings = self.frame, self._drawn, self.frame.settings
        totals, sizes = frame.variables.totals, frame.psus.sizes[drawn]
        strata, counts = self.design.strata[drawn], self.design.sample_counts
        by_size = variances.size_sorted_strata(strata, frame.psus.group[drawn], sizes)
        names, by_size = np.unique(by_size, return_inverse=True)
        n_draws = counts[names].sum(keepdims=True)
        found = {
            "": self._variance(totals),
            "systematic_": self._systematic(totals),
            "size_sorted_": variances.replacement_variance(by_size, counts[names], sizes, totals[drawn]),
            "unstratified_": variances.replacement_variance(0 * strata, n_draws, sizes, totals[drawn]),
            **estimated,
        }
        fitted = (*settings.variables, *settings.balance)
        columns = {
            "variable": frame.variables.names,
            "design_variable": [name in fitted for name, one in frame.variables.measured.items() for _ in one.totals.T],
            "total": totals.sum(axis=0),
        }
        for prefix, values in found.items():
            columns |= {f"{prefix}variance": values, f"{prefix}cv": _cv(values, totals.sum(axis=0))}
        return pl.DataFrame(columns, nan_to_null=True)

    def domain_table(self, columns: tuple[str, ...]) -> pl.DataFrame:
        """The same for each category of these columns. A PSU gives each domain the counties that it has there."""
        psus, variables, parts = self.frame.psus, self.frame.variables, []
        for column in columns:
            numbers, codes = encode(psus.frame.codes(column).to_frame())
            for code, counties in zip(codes.to_series(), members_of(numbers), strict=True):
                totals, sizes = np.zeros(variables.totals.shape), np.zeros(len(psus.codes))
                np.add.at(totals, psus.psu_of[counties], variables.county_totals[counties])
                np.add.at(sizes, psus.psu_of[counties], psus.county_sizes[counties])
                total = totals.sum(axis=0)
                residuals = totals - np.outer(ratio(sizes, sizes.sum(keepdims=True), 0.0), total)
                own, systematic = (
                    np.split(variance(np.hstack([totals, residuals])), 2)
                    for variance in (self._variance, self._systematic)
                )
                figures = {"total": total, "variance": own[0], "cv": _cv(own[0], total), "mean_cv": _cv(own[1], total)}
                figures |= {"systematic_cv": _cv(systematic[0], total), "systematic_mean_cv": _cv(systematic[1], total)}
                labels = {"column": column, "domain": code, "variable": variables.names}
                expected = {"expected_psus": self.design.probabilities[np.unique(psus.psu_of[counties])].sum()}
                parts.append(pl.DataFrame(labels | expected | figures, nan_to_null=True))
        return pl.concat(parts)

    def control_table(self, sample: Bools) -> pl.DataFrame:
        """Each controlled category's expected number of PSUs, its number in the sample, and those in the trials."""
        parts = []
        for column, (numbers, codes) in self.frame.controls.items():
            expected, trials = np.bincount(numbers, self.design.probabilities), np.arange(len(self.trials))[:, None]
            counts = np.bincount((trials * len(codes) + numbers[self.trials]).ravel(), None, len(trials) * len(codes))
            counts = counts.reshape(len(trials), len(codes))
            figures = {
                "expected": expected,
                "selected": np.bincount(numbers[sample], minlength=len(codes)),
                "fewest": counts.min(axis=0),
                "most": counts.max(axis=0),
                "share_rounded": (np.abs(counts - expected) < 1 - 1e-9).mean(axis=0),
            }
            parts.append(pl.DataFrame({"column": column, "category": codes} | figures))
        return pl.concat(parts)


def _cv(variance: Floats, total: Floats) -> Floats:
    return ratio(np.sqrt(variance), np.abs(total), np.nan)
