"""Stratifying the PSUs that are not self-representing, and pairing the strata."""

from dataclasses import dataclass

import numpy as np

from stratune.area.pairing import pair_strata, stratum_features
from stratune.area.psus import Psus
from stratune.area.selection import AreaDesign, proportional
from stratune.area.settings import DesignSettings
from stratune.core.arrays import Floats, Ints
from stratune.core.errors import InputError, listing, suggestion
from stratune.strata.stratification import Stratification, stratify_groups
from stratune.strata.units import GroupedPsus, Units


@dataclass(frozen=True, eq=False)
class PsuStrata:
    """Everything that is settled before the draw. Self-representing PSUs come last in both numberings."""

    found: Stratification
    design: AreaDesign
    variance_strata: Ints
    """For each stratum, numbered from 0."""


def form_strata(psus: Psus, values: Floats) -> PsuStrata:
    """Stratify on the design variables, which are the first columns of `values`."""
    settings, certain = psus.settings, psus.self_representing
    if certain.all():
        raise InputError(f"All {len(certain):,} PSUs are self-representing, so none is left to stratify.")
    sizes, values = psus.sizes[~certain], values[~certain, : len(settings.variables)]
    units = Units(
        psus.codes.filter(~certain),
        sizes,
        values,
        settings.variables,
        groups=None if psus.groups is None else psus.groups.filter(~certain),
        marks={
            name: psus.main_rows(psus.frame.codes(name, allow_missing=True).to_frame()).to_series().filter(~certain)
            for name in settings.marking_columns
        },
    )
    found = stratify_groups(units, _with_counts(settings, units))
    labels = found.stratum - 1
    if len(empty := units.ids.filter(np.bincount(labels, sizes)[labels] == 0)):
        raise InputError(
            f"A stratum has no size, so nothing can be drawn from it in proportion to size. Give PSU {listing(empty)} "
            "a size, or another group, or leave it out."
        )
    groups = psus.group[~certain][np.unique(labels, return_index=True)[1]]
    pairs = pair_strata(stratum_features(labels, sizes, values), groups)
    singles = np.arange(certain.sum())
    strata = np.empty(len(certain), dtype=np.int64)
    strata[~certain], strata[certain] = labels, len(pairs) + singles
    design = proportional(strata, np.where(certain, 1, psus.sizes))
    return PsuStrata(found, design, np.append(pairs, pairs.max() + 1 + singles))


def _with_counts(settings: DesignSettings, units: Units) -> DesignSettings:
    """The settings, with stratum sizes turned into each group's number of strata. Numbers set by hand prevail."""
    if settings.stratum_size is None or (layout := GroupedPsus(units)).keys is None:
        return settings
    labels = {str(name): [str(name), *key] for name, key in zip(layout.names, layout.keys.iter_rows(), strict=True)}
    known = dict.fromkeys(label for own in labels.values() for label in own)
    for label in sorted(settings.stratum_size.keys() - known):
        raise InputError(f"--stratum-size names {label!r}, which no group has. {suggestion(label, known)}")
    step = 2 if settings.allocation == "even" else 1
    counts = dict(settings.strata_per_group or {})
    for (name, own), total in zip(labels.items(), np.bincount(layout.group, layout.sizes), strict=True):
        if name not in counts:
            counts[name] = step * max(1, int(total / _stratum_size(own, settings.stratum_size) / step + 0.5))
    return settings.model_copy(update={"strata_per_group": counts})


def _stratum_size(labels: list[str], sizes: dict[str, float]) -> float:
    """The size given for a group's whole name, which is the first label, or else for one of its values."""
    given = labels[:1] if labels[0] in sizes else [label for label in dict.fromkeys(labels) if label in sizes]
    if len(given) != 1:
        raise InputError(f"--stratum-size needs one size for {labels[0]}, and has {listing(given) or 'none'}.")
    return sizes[given[0]]
