"""Stratifying the PSUs that are not self-representing, and pairing the strata."""

from dataclasses import dataclass

import numpy as np

from stratune.area.frame import PsuFrame
from stratune.area.pairing import pair_strata, stratum_features
from stratune.area.selection import AreaDesign, proportional
from stratune.area.settings import DesignSettings
from stratune.core.arrays import Floats, Ints
from stratune.core.errors import InputError, listing
from stratune.strata.stratification import Stratification, given_stratification, stratify_groups
from stratune.strata.units import GroupedPsus, Units
from stratune.strata.variables import logarithm


@dataclass(frozen=True, eq=False)
class PsuStrata:
    """Everything that is settled before the draw. Self-representing PSUs come last in both numberings."""

    found: Stratification
    design: AreaDesign
    variance_strata: Ints
    """For each PSU, numbered from 0."""


def form_strata(frame: PsuFrame, ties: Floats | None = None, fallback: Stratification | None = None) -> PsuStrata:
    """Stratify on the design variables, and on any `ties` to earlier strata. A `fallback` stands unless bettered."""
    units, count = units_of(frame, ties), frame.settings.psus_per_stratum
    found = stratify_groups(units, _with_counts(frame, units), fallback)
    labels = found.stratum - 1
    if len(short := units.ids.filter(np.bincount(labels, units.sizes > 0)[labels] < count)):
        cause = "no size" if count == 1 else f"fewer than {count} PSUs with a size"
        raise InputError(
            f"A stratum has {cause}, so it cannot be drawn in proportion to size. Give PSU {listing(short)} a size, "
            "or another group, or leave it out."
        )
    return _paired(frame, units, found, proportional(labels, units.sizes, count).probabilities)


def given_strata(frame: PsuFrame, design: AreaDesign) -> PsuStrata:
    """Describe and pair strata that exist. Each lies in one group, and self-representing PSUs are numbered afresh."""
    units, drawn = units_of(frame), ~frame.psus.self_representing
    found = given_stratification(units, frame.settings, np.unique(design.strata[drawn], return_inverse=True)[1])
    return _paired(frame, units, found, design.probabilities[drawn])


def units_of(frame: PsuFrame, ties: Floats | None = None) -> Units:
    """The PSUs that are not self-representing, as the solvers take them."""
    psus, settings = frame.psus, frame.settings
    if psus.self_representing.all():
        raise InputError(f"All {len(psus.codes):,} PSUs are self-representing, so none is left to stratify.")
    variables = [frame.variables.measured[name].means for name in settings.variables]
    return Units(
        psus.codes,
        psus.sizes,
        tuple(logarithm(one, psus.codes) if one.name in settings.logged else one for one in variables),
        psus.groups,
        {name: psus.main_codes(name) for name in settings.marking_columns},
        ties,
    ).keeping(np.flatnonzero(~psus.self_representing))


def _paired(frame: PsuFrame, units: Units, found: Stratification, probabilities: Floats) -> PsuStrata:
    """Strata with one draw are paired. One with more is a variance stratum, and takes in a lone one."""
    certain, labels = frame.psus.self_representing, found.stratum - 1
    groups = frame.psus.group[~certain][np.unique(labels, return_index=True)[1]]
    single = AreaDesign(labels, probabilities).sample_counts == 1
    sets = len(groups) + np.arange(len(groups))
    if single.sum() == 1:
        sets[single] = sets[np.lexsort((groups != groups[single], single))[0]]
    elif single.any():
        sets[single] = pair_strata(stratum_features(labels, units.sizes, units.values)[single], groups[single])
    sets = np.unique(sets, return_inverse=True)[1]
    singles, chances = np.cumsum(certain) - 1, np.ones(len(certain))
    strata, variance_strata = len(sets) + singles, sets.max() + 1 + singles
    strata[~certain], variance_strata[~certain], chances[~certain] = labels, sets[labels], probabilities
    return PsuStrata(found, AreaDesign(strata, chances), variance_strata)


def _with_counts(frame: PsuFrame, units: Units) -> DesignSettings:
    """The settings, with a total or stratum sizes turned into numbers of strata. Numbers set by hand prevail."""
    settings = frame.settings
    changes: dict[str, object] = {"min_count": max(settings.min_count, settings.psus_per_stratum)}
    if isinstance(settings.total_psus, dict):
        psus = frame.psus
        totals = psus.for_groups(settings.total_psus, "total_psus", list(psus.group_labels))
        drawn = np.array(list(totals.values())) - np.bincount(psus.group, psus.self_representing)
        changes["strata_per_group"] = {
            name: int(n) // settings.psus_per_stratum for name, n in zip(totals, drawn, strict=True) if n
        }
    elif settings.total_psus is not None:
        n_drawn = settings.total_psus - int(frame.psus.self_representing.sum())
        changes["n_strata"] = n_drawn // settings.psus_per_stratum
    if settings.stratum_size is not None:
        layout, step = GroupedPsus(units), 2 if settings.allocation == "even" else 1
        counts = dict(settings.strata_per_group or {})
        names = [str(name) for name in layout.names if name not in counts]
        sizes = frame.psus.for_groups(settings.stratum_size, "stratum_size", names)
        for name, total in zip(map(str, layout.names), np.bincount(layout.group, layout.sizes), strict=True):
            if name in sizes:
                counts[name] = step * max(1, int(total / sizes[name] / step + 0.5))
        changes["strata_per_group"] = counts
    return settings.model_copy(update=changes)
