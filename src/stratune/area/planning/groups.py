"""The numbers of PSUs that each group could have, and the real strata for any of them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from stratune.area.certainty import certain_psus
from stratune.area.frame import PsuFrame
from stratune.area.planning.settings import PLANNED, PlanSettings
from stratune.area.selection import AreaDesign
from stratune.area.stratifying import form_strata
from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.errors import InfeasibleError
from stratune.core.sums import ratio

SPACING = 1.025
"""Past 40 PSUs, options lie this far apart. Cost is so flat near its optimum that the ones between gain nothing."""


class Layout(NamedTuple):
    """One option: which of a group's PSUs are certain, and how many strata the others form."""

    certain: Bools
    n_strata: int
    probabilities: Floats
    """As they would be if the strata were of equal size."""


@dataclass(frozen=True, eq=False)
class PlannedGroup:
    """A group of PSUs that is stratified by itself."""

    frame: PsuFrame
    settings: PlanSettings
    name: str | None
    members: Ints
    may_take_all: bool
    _designs: dict[int, AreaDesign | None] = field(default_factory=dict)

    @cached_property
    def layouts(self) -> dict[int, Layout]:
        """By the number of PSUs, self-representing ones included. An option that proves impossible is removed."""
        sizes, given = self.frame.psus.sizes[self.members], self.frame.psus.stated_certain[self.members]
        per_stratum, most = self.settings.psus_per_stratum, int(((sizes > 0) | given).sum())
        step = per_stratum * (2 if self.settings.allocation == "even" else 1)
        layouts, wanted = {}, 0.0
        for count in range(int(given.sum()) + 1, most):
            if count < wanted:
                continue
            certain = certain_psus(sizes, count, given)
            if (drawn := count - int(certain.sum())) and not drawn % step:
                probabilities = np.where(certain, 1, ratio(drawn * sizes, sizes[~certain].sum(), 0))
                layouts[count], wanted = Layout(certain, drawn // per_stratum, probabilities), count * SPACING
        if most == len(sizes) and (self.may_take_all or given.all()):
            layouts[most] = Layout(np.ones(most, dtype=np.bool_), 0, np.ones(most))
        return layouts

    def design(self, count: int) -> AreaDesign | None:
        """The strata that `design` would form for an option, or None if the search finds none that fit."""
        if count not in self._designs:
            self._designs[count] = self._stratified(self.layouts[count])
        return self._designs[count]

    def _stratified(self, layout: Layout) -> AreaDesign | None:
        if not layout.n_strata:
            return AreaDesign(np.arange(len(self.members)), layout.probabilities)
        changes = {**dict.fromkeys([*PLANNED, "time_limit"]), "n_strata": layout.n_strata, "allocation": "proportional"}
        settings = self.settings.model_copy(update=changes)
        certain = np.ones(len(self.frame.psus.codes), dtype=np.bool_)
        certain[self.members] = layout.certain
        try:
            design = form_strata(self.frame.under(settings, certain=certain)).design
        except InfeasibleError:
            return None
        return AreaDesign(
            np.unique(design.strata[self.members], return_inverse=True)[1], design.probabilities[self.members]
        )
