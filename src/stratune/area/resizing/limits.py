"""The sizes to which a sample can be brought, and which of its PSUs a cut leaves certain."""

import numpy as np

from stratune.area.certainty import certain_psus
from stratune.area.resizing.ladder import Ladder
from stratune.area.resizing.settings import ResizeSettings
from stratune.core.arrays import Bools, Floats
from stratune.core.errors import InputError

WASTEFUL = 0.5
"""A self-representing PSU under this share of the sampling interval is worth a warning."""


def check_count(ladder: Ladder, settings: ResizeSettings) -> None:
    """Refuse more PSUs than there are, and a cut-off where nothing is cut."""
    if settings.psus >= (most := int((ladder.first.design.probabilities > 0).sum())):
        raise InputError(
            f"--psus is {settings.psus:,}, and must be less than the {most:,} PSUs of the frame that can be selected."
        )
    if settings.psus >= (least := ladder.stages[-1].n_psus):
        settings.refuse_given(["self_representing"], f"applies only to a new cut, which is to under {least:,} PSUs.")


def staying(ladder: Ladder, settings: ResizeSettings) -> tuple[Bools, list[str]]:
    """The PSUs that remain certain in a cut, and any warning."""
    first, last, count = ladder.first, ladder.stages[-1], settings.psus
    stays = first.self_representing & (last.design.probabilities == 1)
    stays &= (first.sizes >= (settings.self_representing or 0)) | (first.sizes == 0)
    n_groups = len(np.unique(first.groups))
    least = int(stays.sum()) + len(np.unique(first.groups[~stays]))
    if count < least:
        cure = f"Give --psus {least} or more"
        if count >= n_groups:
            cure += f", or let the smaller ones be dropped with --self-representing {_cut_off(ladder, count):.12g}"
        raise InputError(
            f"--psus is {count:,}, which is too few. It includes {stays.sum():,} self-representing PSUs, and each "
            f"group keeps at least one other. {cure}."
        )
    before, after = (first.sizes[~stays].sum() / (n - stays.sum()) for n in (last.n_psus, count))
    small = stays & (first.sizes < WASTEFUL * after) & (first.sizes >= WASTEFUL * before)
    if not small.any():
        return stays, []
    return stays, [
        f"Each drawn PSU now stands for a size of about {after:,.0f}, over twice that of {small.sum():,} of the "
        f"self-representing PSUs. A cut with --self-representing {_cut_off(ladder, count):.12g} is likely to be more "
        "precise. Choose by the variance table, and not by which PSUs stay."
    ]


def _cut_off(ladder: Ladder, count: int) -> float:
    """The size at which PSUs of a new design would be certain, raised until every group has room for a draw."""
    sizes: Floats = ladder.first.sizes
    certain = certain_psus(sizes, count)
    most = max(0, min(int(certain.sum()), count - len(np.unique(ladder.first.groups))))
    size = max(sizes[~certain].sum() / (count - certain.sum()), np.sort(sizes)[-most - 1])
    unit = 10.0 ** (np.floor(np.log10(size)) - 2)
    return float((size // unit + 1) * unit)
