"""The figures and tables that describe a stratification, new or existing."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from stratune.core.arrays import Floats, Ints
from stratune.core.labels import unused_name
from stratune.strata.planning import weighted_points
from stratune.strata.problem import ROUNDING, Problem, centres, plain_problem, stratum_costs, totals
from stratune.strata.settings import StrataSettings
from stratune.strata.units import GroupedPsus


@dataclass(frozen=True, eq=False)
class Description:
    """Strata numbered from 0 over all groups, for the PSUs in the layout's order."""

    layout: GroupedPsus
    options: StrataSettings
    labels: Ints

    @cached_property
    def group(self) -> Ints:
        """Each stratum's group."""
        return self.layout.group[np.unique(self.labels, return_index=True)[1]]

    @cached_property
    def _problem(self) -> Problem:
        points = weighted_points(self.layout, self.options)
        return plain_problem(points, self.layout.sizes, len(self.group), (0, 0), self.options.objective)

    @cached_property
    def _figures(self) -> dict[str, Any]:
        k, layout = len(self.group), self.layout
        sizes = totals(layout.sizes, self.labels, k)
        group_sizes, n_strata = np.bincount(layout.group, layout.sizes), np.bincount(self.group)
        bounds = np.array([self.options.size_bounds(*pair) for pair in zip(group_sizes, n_strata, strict=True)])
        target = (group_sizes / n_strata)[self.group]
        paper = replace(self._problem, points=layout.scores, masses=np.ones(len(self.labels)), objective="trace-w")
        offsets = paper.points - centres(paper.points, paper.masses, self.labels, k)[self.labels]
        return {
            "count": np.bincount(self.labels),
            "size": sizes,
            "deviation": np.divide(sizes - target, target, out=np.zeros(k), where=target > 0),
            "target": target,
            "min_size": bounds[self.group, 0],
            "max_size": bounds[self.group, 1],
            "objective_value": stratum_costs(self._problem, self.labels),
            "trace_w": stratum_costs(paper, self.labels),
            "distance_sum": totals(np.linalg.norm(offsets, axis=1), self.labels, k),
        }

    def by_group(self, figure: str) -> Floats:
        """The sum of a stratum figure in each group."""
        return np.asarray(np.bincount(self.group, self._figures[figure]))

    def probabilities(self) -> Floats:
        """Each PSU's share of its stratum's size, or an equal share where the stratum has none."""
        size, count = (self._figures[name][self.labels] for name in ("size", "count"))
        return np.asarray(np.divide(self.layout.sizes, size, out=1 / count, where=size > 0))

    def headline(self) -> dict[str, Any]:
        """The figures by which stratifications are compared."""
        figures = self._figures
        slack = ROUNDING * figures["size"]
        outside = (figures["size"] + slack < figures["min_size"]) | (figures["size"] - slack > figures["max_size"])
        return {
            "n_strata": len(self.group),
            **{name: float(figures[name].sum()) for name in ("objective_value", "trace_w", "distance_sum")},
            "largest_deviation": float(np.abs(figures["deviation"]).max()),
            "strata_out_of_bounds": int(outside.sum()),
        }

    def strata(self, names: pl.Series) -> pl.DataFrame:
        """A row per stratum. The grouping columns and the centre keep their names, unless those are taken."""
        groups = pl.Series(self.layout.names, dtype=pl.String).gather(self.group)
        table = pl.DataFrame({"stratum": names, "group": groups, **self._figures})
        keys = [] if self.layout.keys is None else self.layout.keys[self.group].get_columns()
        means = self._centres(self.layout.values).T
        for column in [*keys, *map(pl.Series, self.layout.units.labels, means)]:
            table = table.with_columns(column.alias(unused_name(column.name, table.columns)))
        return table

    def profiles(self) -> pl.DataFrame:
        """Each stratum's centre in each variable: as measured, and in standard deviations from its group's mean."""
        variables, k = self.layout.units.labels, len(self.group)
        return pl.DataFrame(
            {
                "stratum": np.repeat(np.arange(1, k + 1), len(variables)),
                "variable": list(variables) * k,
                "centre": self._centres(self.layout.values).ravel(),
                "score": self._centres(self.layout.scores).ravel(),
            }
        )

    def components(self) -> pl.DataFrame:
        """Each PSU's place on the two main components of the points that were clustered."""
        points = self._problem.points
        axes = np.linalg.eigh(points.T @ points)[1][:, ::-1][:, :2]
        axes = axes * np.sign(np.take_along_axis(axes, np.abs(axes).argmax(axis=0, keepdims=True), axis=0))
        first, second = np.pad(points @ axes, [(0, 0), (0, 2 - axes.shape[1])]).T
        return pl.DataFrame(
            {"id": self.layout.ids, "stratum": self.labels + 1, "component_1": first, "component_2": second}
        )

    def _centres(self, values: Floats) -> Floats:
        return centres(values, self._problem.masses, self.labels, len(self.group))
