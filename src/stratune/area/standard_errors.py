"""The tables from which a survey's analysts get their standard errors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from stratune.area.frame import PsuFrame
from stratune.area.replicates import FAY, CollapsedStrata, hadamard_signs, rebalanced, sample_joints, sen_yates_grundy
from stratune.area.sampling import balancing
from stratune.area.selection import stratum_joints
from stratune.area.stratifying import PsuStrata
from stratune.area.variance import trial_errors
from stratune.core.arrays import Floats, Ints

MOST_TRIALS = 300
"""The trial draws over which an estimator is averaged."""
FREEDOM_PER_VARIABLE = 3


@dataclass(frozen=True, eq=False)
class VarianceEstimators:
    """The variance estimators of a design."""

    frame: PsuFrame
    strata: PsuStrata
    sample: Ints
    """The selected PSUs, in ascending order."""
    trials: Ints
    independent: bool

    @cached_property
    def _sets(self) -> Ints:
        """Each PSU's variance stratum. A certain PSU stands alone, unless the one other draw there has need of it."""
        probabilities, sets = self.strata.design.probabilities, self.strata.variance_strata
        n_random = np.rint(np.bincount(sets, probabilities * (probabilities < 1)))
        return np.where((probabilities == 1) & (n_random != 1)[sets], sets.max() + 1 + np.arange(len(sets)), sets)

    def _collapsed(self, sample: Ints) -> CollapsedStrata:
        represented = self.frame.psus.sizes[sample] / self.strata.design.probabilities[sample]
        return CollapsedStrata(np.unique(self._sets[sample], return_inverse=True)[1], represented)

    def _weighted(self, totals: Floats, sample: Ints) -> Floats:
        return np.asarray(totals[sample] / self.strata.design.probabilities[sample, None])

    @cached_property
    def freedom(self) -> int:
        """The degrees of freedom of the variance between PSUs."""
        return self._collapsed(self.sample).freedom

    @cached_property
    def _joints(self) -> list[tuple[Ints, Floats]]:
        return stratum_joints(self.strata.design) if self.independent else []

    def _own_strata(self, sample: Ints) -> list[tuple[Ints, Floats]]:
        """The strata that have an unbiased estimator of their own: their places in the sample, and their π_ij."""
        sets = self._sets[sample]
        joints = sample_joints(self._joints, sample)
        return [(places, joint) for places, joint in joints if (sets == sets[places[0]]).sum() == len(places)]

    @cached_property
    def is_unbiased(self) -> bool:
        """Whether every draw lies in such a stratum."""
        n_random = (self.strata.design.probabilities[self.sample] < 1).sum()
        return bool(0 < n_random == sum(len(places) for places, _ in self._own_strata(self.sample)))

    @cached_property
    def _balanced(self) -> Floats | None:
        """The balanced variables, as many as the sample has the freedom to fit."""
        n = self.freedom // FREEDOM_PER_VARIABLE
        if not (self.frame.settings.is_balanced and n):
            return None
        totals, _, helpers = balancing(self.frame)
        return np.hstack([totals, helpers])[:, :n]

    @cached_property
    def _covariance(self) -> Floats:
        assert self._balanced is not None
        errors = trial_errors(self.strata.design, self.trials)(self._balanced)
        return errors.T @ errors / len(errors)

    def _closer(self, collapsed: CollapsedStrata, sample: Ints, contrasts: Floats) -> Floats:
        assert self._balanced is not None
        balanced = collapsed.contrasts(self._weighted(self._balanced, sample))
        return rebalanced(contrasts, balanced, self._covariance, self.freedom)

    def mean_estimates(self) -> dict[str, Floats]:
        """What the replicates make of each variable's variance, on average over trial draws, by prefix."""
        plain, closer, totals = [], [], self.frame.variables.totals
        if self.is_unbiased or not self.freedom:
            return {}
        for sample in self.trials[:MOST_TRIALS]:
            collapsed, weighted = self._collapsed(sample), self._weighted(totals, sample)
            contrasts = collapsed.contrasts(weighted)
            for places, joint in self._own_strata(sample):
                contrasts[places] = sen_yates_grundy(joint) @ weighted[places]
            plain.append((contrasts**2).sum(axis=0))
            if self._balanced is not None:
                closer.append((self._closer(collapsed, sample, contrasts) ** 2).sum(axis=0))
        found = {"replicate_": plain, "closer_": closer}
        return {prefix: np.mean(estimates, axis=0) for prefix, estimates in found.items() if estimates}

    def tables(self) -> dict[str, pl.DataFrame]:
        """The replicate weights, the factors for halves of PSUs, and any joint probabilities."""
        sample, collapsed = self.sample, self._collapsed(self.sample)
        codes, weights = self.frame.psus.codes.gather(sample), 1 / self.strata.design.probabilities[sample, None]
        varies = np.bincount(collapsed.sets)[collapsed.sets] > 1
        roots = [(places, sen_yates_grundy(joint)) for places, joint in self._own_strata(sample)]
        missed = 1.0 - varies
        for places, root in roots:
            missed[places] = np.maximum(1 - (root**2).sum(axis=0), 0)
        rows = hadamard_signs(int(varies.sum() + (missed > 0).sum()))
        signs, half_signs = np.zeros((2, len(sample), rows.shape[1]))
        signs[varies], half_signs[missed > 0] = np.split(rows, [varies.sum()])
        shifts = collapsed.shifts(signs)
        for places, root in roots:
            shifts[places] = root @ signs[places]
        swings = (1 - FAY) * np.sqrt(missed)[:, None] * half_signs
        tables = {
            "replicates": _replicate_table(codes, weights * (1 + (1 - FAY) * shifts)),
            "half_factors": pl.concat(
                _replicate_table(codes, 1 + sign * swings).insert_column(1, pl.lit(half, pl.Int64).alias("half"))
                for half, sign in ((1, 1), (2, -1))
            ).sort("psu", "half"),
        }
        if self._balanced is not None:
            factors = 1 + (1 - FAY) * collapsed.shifts(self._closer(collapsed, sample, signs))
            if factors.min() > 0:  # in a small sample the regression can hang on one pair
                tables["closer_replicates"] = _replicate_table(codes, weights * factors)
        if self.independent and (self.strata.design.sample_counts > 1).any():
            tables["joint_probabilities"] = self._joint_table(codes)
        return tables

    def _joint_table(self, codes: pl.Series) -> pl.DataFrame:
        """A row for each ordered pair of sample PSUs in one stratum. A PSU with itself has its own probability."""
        design = self.strata.design
        probabilities, strata = design.probabilities[self.sample], design.strata[self.sample]
        joint = np.outer(probabilities, probabilities)
        for places, block in sample_joints(self._joints, self.sample):
            joint[np.ix_(places, places)] = block
        np.fill_diagonal(joint, probabilities)
        first, second = np.nonzero(strata[:, None] == strata)
        pairs = {"psu": codes.gather(first), "other_psu": codes.gather(second)}
        return pl.DataFrame({"stratum": strata[first] + 1, **pairs, "joint_probability": joint[first, second]}).sort(
            "stratum", maintain_order=True
        )


def _replicate_table(codes: pl.Series, weights: Floats) -> pl.DataFrame:
    return pl.DataFrame({"psu": codes} | {f"replicate_{number}": column for number, column in enumerate(weights.T, 1)})
