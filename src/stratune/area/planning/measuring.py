"""What a design of given numbers is worth for each target."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from stratune.area.frame import PsuFrame
from stratune.area.planning import variances
from stratune.area.planning.estimands import Estimands
from stratune.area.planning.groups import PlannedGroup
from stratune.area.planning.optimising import GroupOptions
from stratune.area.planning.settings import PlanSettings
from stratune.area.sampling import sampler_for
from stratune.area.selection import AreaDesign
from stratune.area.variance import independent_variance, trial_variance
from stratune.core.arrays import Floats, Ints
from stratune.core.errors import InfeasibleError, InputError
from stratune.core.seeds import random_stream
from stratune.core.sums import members_of, ratio


class Measurement(NamedTuple):
    """A design over all groups, and its between-PSU variance on the frame."""

    counts: tuple[int, ...]
    probabilities: Floats
    between: Floats
    """Group × target. Where groups are drawn together, they share the total in proportion to their own variances."""


class Components(NamedTuple):
    """Each target's CV², in parts."""

    between: Floats
    """At the time of the survey."""
    within: Floats
    between_on_frame: Floats


@dataclass(frozen=True, eq=False)
class PlanModel:
    """The frame, the targets and the costs."""

    frame: PsuFrame
    settings: PlanSettings
    estimands: Estimands
    _unstratified: dict[tuple[int, int], Floats] = field(default_factory=dict)

    @cached_property
    def groups(self) -> list[PlannedGroup]:
        """The largest keeps a stratum to draw from, since a design needs one."""
        psus = self.frame.psus
        largest = np.bincount(psus.group, ~psus.stated_certain).argmax()
        groups, names = [], [*psus.group_labels, None]
        for g, members in enumerate(members_of(psus.group)):
            groups.append(PlannedGroup(self.frame, self.settings, names[g], members, g != largest))
            if not self.estimands.units[members].any():
                raise InputError(f"{self.settings.units} is 0 throughout group {names[g]}. Join it to another group.")
            _require_options(groups[-1])
        return groups

    @cached_property
    def units(self) -> Floats:
        """Each group's number of final units."""
        return np.asarray(np.bincount(self.frame.psus.group, self.estimands.units))

    @cached_property
    def by_group(self) -> dict[str, Floats]:
        """The costs and the response rate of each group."""
        firsts, names = [group.members[0] for group in self.groups], ("psu_cost", "interview_cost", "response_rate")
        return {name: self.frame.psus.by_group(getattr(self.settings, name), name)[firsts] for name in names}

    def rates(self, interviews: Ints) -> Floats:
        """The sampling rates that are expected to yield these interviews."""
        return np.minimum(1, interviews / self.by_group["response_rate"] / self.units)

    def unstratified(self, g: int, count: int) -> Floats:
        """The between-PSU variance of a group's option if it had no strata: a row for all, and one for what ages."""
        if (g, count) not in self._unstratified:
            group, parts = self.groups[g], (self.estimands.totals, self.estimands.residuals)
            self._unstratified[g, count] = np.array(
                [variances.unstratified(group.layouts[count].probabilities, part[group.members]) for part in parts]
            )
        return self._unstratified[g, count]

    def options(self, g: int, counts: Sequence[int], parts: Sequence[tuple[Floats, Floats]]) -> GroupOptions:
        """A group's options, each with its probabilities and its between-PSU variance on the frame."""
        estimands, members = self.estimands, self.groups[g].members
        squares, units = estimands.squares[members], estimands.units[members]
        fixed = [
            self._guarded(g, count, between) - variances.inverse(probabilities) @ squares
            for count, (probabilities, between) in zip(counts, parts, strict=True)
        ]
        rates = np.array([variances.greatest_rate(probabilities, units) for probabilities, _ in parts])
        return GroupOptions(
            np.array(counts),
            np.array(fixed) / estimands.allowed,
            np.maximum(counts, np.floor(rates * self.by_group["response_rate"][g] * self.units[g])),
            squares.sum(axis=0) * self.units[g] / estimands.allowed,
            self.by_group["psu_cost"][g],
            self.by_group["interview_cost"][g],
        )

    def components(self, design: Measurement, interviews: Ints) -> Components:
        """The parts of each target's variance under a design and its numbers of interviews."""
        rates = zip(self.groups, self.rates(interviews), self.by_group["response_rate"], strict=True)
        within = [
            variances.within(design.probabilities[group.members], self.estimands.squares[group.members], rate, response)
            for group, rate, response in rates
        ]
        between = [self._guarded(g, count, design.between[g]) for g, count in enumerate(design.counts)]
        return Components(np.sum(between, axis=0), np.sum(within, axis=0), design.between.sum(axis=0))

    def is_possible(self, g: int, count: int) -> bool:
        """Whether strata were found for an option. If not, the group loses it."""
        group = self.groups[g]
        if group.design(count) is not None:
            return True
        del group.layouts[count]
        _require_options(group)
        return False

    def nearest_possible(self, g: int, count: float) -> int:
        """The option nearest to a number of PSUs."""
        options = sorted(self.groups[g].layouts, key=lambda option: abs(option - count))
        return next(option for option in options if self.is_possible(g, option))

    def measure(self, counts: tuple[int, ...], n_draws: int) -> Measurement | None:
        """Form the strata of every group, and draw from them as `design` would."""
        if not min([self.is_possible(g, count) for g, count in enumerate(counts)]):
            return None
        n = len(self.estimands.units)
        strata, probabilities, used = np.zeros(n, dtype=np.int64), np.zeros(n), 0
        for group, count in zip(self.groups, counts, strict=True):
            own = group.design(count)
            assert own is not None
            strata[group.members], probabilities[group.members] = used + own.strata, own.probabilities
            used += own.n_strata
        between = self._between(AreaDesign(strata, probabilities), n_draws)
        return Measurement(counts, probabilities, between)

    def _between(self, design: AreaDesign, n_draws: int) -> Floats:
        totals, groups = self.estimands.totals, self.frame.psus.group
        if self.settings.is_balanced:
            rng = random_stream(0, "plan", n_draws, design.strata, design.probabilities)
            variance = trial_variance(design, sampler_for(self.frame, design).draws(n_draws, rng, self.settings.jobs))
        else:
            variance = independent_variance(design)
        own = np.array([variance(totals * (groups == g)[:, None]) for g in range(len(self.groups))])
        return np.asarray(own * ratio(variance(totals), own.sum(axis=0), 0))

    def _guarded(self, g: int, count: int, on_frame: Floats) -> Floats:
        return variances.guarded(
            on_frame, self.unstratified(g, count)[1], self.estimands, self.settings.frame_correlation
        )


def _require_options(group: PlannedGroup) -> None:
    if not group.layouts:
        title = "the frame" if group.name is None else f"group {group.name}"
        raise InfeasibleError(
            f"No number of strata suits the {len(group.members):,} PSUs of {title}. Join it to another group, or relax "
            "--tolerance, --min-count, --max-count or --psus-per-stratum."
        )
