"""Finding the plan. A few designs show how the variance falls with more PSUs, and more are tried near the best."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from stratune.area.planning.measuring import Measurement, PlanModel
from stratune.area.planning.optimising import Allocator, FieldPlan, GroupOptions
from stratune.core.arrays import Floats

SKETCH_SCALES = [0.15, 0.3, 0.5, 0.8, 1.4]
"""The sizes of the first designs, against a first plan that counts on no gain from strata."""
BANDWIDTH = 0.5
"""Of the kernel that smooths the gain from strata over the logarithm of the number of PSUs."""
SMALL_FRAME = 2 * 40**3
"""Up to this sum of the cubes of the groups' numbers of PSUs, every option gets its real strata."""
PSUS_TO_STRATIFY = 9000
"""The search tries new numbers until it has stratified about this many PSUs."""
CAUTION_STEP = 1.02
FEWEST_TRIES, MOST_TRIES = 2, 10
SKETCH_DRAWS, TRY_DRAWS, FINAL_DRAWS = 300, 600, 4000
MOST_ROUNDS = 200


@dataclass(eq=False)
class PlanSearch:
    """What has been measured so far, and the plans that follow from it."""

    model: PlanModel
    advance: Callable[[float], None]
    designs: dict[tuple[int, ...], Measurement] = field(default_factory=dict)
    """The designs that were measured, by their numbers of PSUs."""
    caution: float = 1.0
    """Multiplies all variances, once PSUs that are too small for their rate have spoilt a plan that seemed to work."""

    def run(self) -> tuple[FieldPlan, Measurement] | None:
        """The best plan, with its design. That is measured afresh, or it would owe some of its lead to lucky draws."""
        if self._is_small:
            self._measure_all()
        else:
            self._sketch()
        tries = int(np.clip(PSUS_TO_STRATIFY // len(self.model.estimands.units), FEWEST_TRIES, MOST_TRIES))
        while counts := self._best_counts(tries):
            if (design := self._measure(counts, FINAL_DRAWS)) and (plan := self._settle(design)):
                return plan, design
            self.caution, tries = self.caution * CAUTION_STEP, FEWEST_TRIES
        return None

    @property
    def _is_small(self) -> bool:
        return sum(len(group.members) ** 3 for group in self.model.groups) <= SMALL_FRAME

    def _best_counts(self, tries: int) -> tuple[int, ...] | None:
        """Measure the programme's choice and solve again, until the choice stands or there are enough to pick from."""
        budget, merits = self.model.settings.budget, dict[tuple[int, ...], float]()
        for _ in range(MOST_ROUNDS):
            found = self.allocator(measured_only=len(merits) >= tries).best(budget, rough=not self._is_small)
            if found is None or (counts := tuple(found.psus.tolist())) in merits or len(merits) > tries:
                break
            was_measured = counts in self.designs
            if (design := self._measure(counts, TRY_DRAWS)) and (plan := self._settle(design)):
                merits[counts] = plan.variances.max() if budget else plan.cost
                self.advance(0.5 / (tries + 1))
            elif was_measured:
                self.caution *= CAUTION_STEP
        return min(merits, key=merits.__getitem__, default=None)

    def allocator(self, *, measured_only: bool = False) -> Allocator:
        """Each option has the variance of its own design if that was measured, or else what the others suggest."""
        options = []
        for g, group in enumerate(self.model.groups):
            real = {counts[g]: design for counts, design in self.designs.items()}
            counts = sorted(real if measured_only else group.layouts)
            gains = self._gains(g, counts)
            parts = [
                (real[n].probabilities[group.members], real[n].between[g])
                if n in real
                else (group.layouts[n].probabilities, gain * self.model.unstratified(g, n)[0])
                for n, gain in zip(counts, gains, strict=True)
            ]
            own = self.model.options(g, counts, parts)
            options.append(own._replace(variances=self.caution * own.variances, within=self.caution * own.within))
        return Allocator(options, self.model.settings.max_psus)

    def _gains(self, g: int, counts: list[int]) -> Floats:
        """Count × target: the variance as a share of that without strata, smoothed over what has been measured."""
        known = list(self.designs.values())
        if not known:
            return np.ones((len(counts), len(self.model.estimands.allowed)))
        without = np.array([self.model.unstratified(g, design.counts[g])[0] for design in known])
        shares = np.array([design.between[g] for design in known]) / np.where(without > 0, without, np.inf)
        distances = np.log(np.divide.outer(counts, [design.counts[g] for design in known])) / BANDWIDTH
        weights = 1 / (1 + distances**2) ** 2
        totals = weights @ (without > 0)
        return np.asarray(np.where(totals > 0, weights @ shares / np.where(totals > 0, totals, 1), 1))

    def _sketch(self) -> None:
        """Under a budget, one more design shows what meeting the targets would cost."""
        model, allocator = self.model, self.allocator()
        firsts = [(allocator.best(model.settings.budget, rough=True), SKETCH_SCALES)]
        if model.settings.budget:
            firsts.append((allocator.best(rough=True), SKETCH_SCALES[2:3]))
        for first, scales in firsts:
            middle = [max(group.layouts) for group in model.groups] if first is None else first.psus
            for scale in scales:
                counts = tuple(model.nearest_possible(g, scale * count) for g, count in enumerate(middle))
                self._measure(counts, SKETCH_DRAWS)
                self.advance(0.05)

    def _measure_all(self) -> None:
        model = self.model
        options = [[n for n in list(group.layouts) if model.is_possible(g, n)] for g, group in enumerate(model.groups)]
        for step in range(longest := max(map(len, options))):
            self._measure(tuple(counts[step * len(counts) // longest] for counts in options), SKETCH_DRAWS)
            self.advance(0.3 / longest)

    def _measure(self, counts: tuple[int, ...], n_draws: int) -> Measurement | None:
        """The design, which becomes the latest word on each of its groups' options."""
        design = self.designs.pop(counts, None)
        if design is None or n_draws == FINAL_DRAWS:
            design = self.model.measure(counts, n_draws)
        if design:
            self.designs[counts] = design
        return design

    def _settle(self, design: Measurement) -> FieldPlan | None:
        """The best numbers of interviews for a design, allowing for PSUs that turn out too small for their rate."""
        model = self.model
        plain: list[GroupOptions] = [
            model.options(g, [design.counts[g]], [(design.probabilities[group.members], design.between[g])])
            for g, group in enumerate(model.groups)
        ]
        excess = np.zeros(len(model.estimands.allowed))
        for round in range(MOST_ROUNDS):
            options = [plain[0]._replace(variances=plain[0].variances + excess), *plain[1:]]
            if (found := Allocator(options).best(model.settings.budget)) is None:
                return None
            exact = sum(model.components(design, found.interviews)[:2]) / model.estimands.allowed
            if model.settings.budget or exact.max() <= 1:
                return found._replace(variances=exact)
            excess = excess + np.maximum(exact - found.variances, 0) * (1 + round / 4)
        return None
