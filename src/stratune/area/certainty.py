"""Which PSUs are self-representing, when the size of the whole sample is given."""

import numpy as np

from stratune.area.selection import proportional
from stratune.core.apportionment import apportion
from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.errors import InputError
from stratune.core.sums import ratio


def certain_psus(sizes: Floats, n: int, already: Bools | None = None) -> Bools:
    """Those that are `already` certain, and those whose probability would reach 1 in a sample of n that holds them."""
    already = np.zeros(len(sizes), dtype=np.bool_) if already is None else already
    design = proportional(np.zeros(len(sizes), dtype=np.int64), sizes * ~already, n - int(already.sum()))
    return np.asarray(already | (design.probabilities == 1))


def certain_in_groups(sizes: Floats, groups: Ints, n: int, already: Bools, step: int) -> Bools:
    """The certain PSUs of a sample of n, whose other draws the groups share by size, in multiples of `step`.

    A PSU is certain if it reaches the size that one draw stands for, in the whole frame or in its own group. The next
    largest are certain too, for as long as the number of draws is no multiple.
    """
    if n >= (n_possible := int(((sizes > 0) | already).sum())):
        raise InputError(f"--total-psus is {n:,}, and must be less than the {n_possible:,} PSUs that have a size.")
    certain = already
    while True:
        left = n - int(certain.sum())
        group_sizes = np.bincount(groups, sizes * ~certain).astype(np.float64)
        if left < (least := step * int((group_sizes > 0).sum())):
            raise InputError(
                f"--total-psus is {n:,}. After {certain.sum():,} self-representing PSUs, that leaves too few for the "
                f"groups, which need {step} each. Give at least {certain.sum() + least:,}, or fewer groups in --by."
            )
        draws = np.zeros(len(group_sizes))
        draws[group_sizes > 0] = step * apportion(left // step, group_sizes[group_sizes > 0])
        more = certain_psus(sizes, n, certain) & ~certain
        if not more.any() and left % step:
            more[np.where(certain, -1, sizes).argmax()] = True
        if not more.any():
            more = ~certain & (sizes * ratio(draws, group_sizes, 0.0)[groups] >= 1)
        if not more.any():
            return certain
        certain = certain | more
