"""Aligning estimated levels with a later census. Each replicate is aligned too, which gives the new levels' errors."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from stratune.business.series import SeriesLevels, earlier, rescaled
from stratune.core.arrays import Floats
from stratune.core.sums import ratio


def aligned(
    series: SeriesLevels, census: Mapping[str, Floats], links: Mapping[str, Floats], moved: slice, *, wedged: bool
) -> SeriesLevels:
    """The series with the `moved` periods, which end at the new benchmark, put onto the census.

    A variable that the census lacks keeps its ratio to the first. The parts of a sum are prorated to it if the census
    has the sum alone. Otherwise a sum is that of its parts.
    """
    variables, old, new = series.variables, series.stacks, {}
    for name, truth in census.items():
        revised = old[name][:, : moved.stop].copy()
        if wedged:
            revised[:, moved.start - 1 :] = wedge(revised[:, moved.start - 1 :], truth[moved.stop - 1])
        else:
            revised[:, moved] = np.where(np.isnan(revised[0, moved]), np.nan, truth[moved])
        new[name] = carry_forward(old[name], links[name], revised)
    first = variables.estimated[0]
    final = variables.added_up({name: new.get(name, np.nan * stack) for name, stack in old.items()})
    new |= {name: rescaled(old[name], final[first], old[first]) for name in old if name not in census}
    for name in variables.inner_first:
        if name in census and (free := [leaf for leaf in variables.leaves(name) if leaf not in census]):
            rest = new[name] - sum(new[leaf] for leaf in variables.leaves(name) if leaf in census)
            factor = ratio(np.maximum(rest, 0), np.sum([new[leaf] for leaf in free], axis=0), 1.0)
            new |= {leaf: new[leaf] * factor for leaf in free}
    return replace(series, stacks=variables.added_up({name: new[name] for name in old}))


def wedge(stack: Floats, census: Floats) -> Floats:
    """Spread the difference in the last period evenly back to the first, which stays as it is."""
    shares = np.linspace(0, 1, stack.shape[1])[:, None]
    wedged = np.maximum(stack + shares * (census - stack[:, -1:]), 0)
    wedged[:, -1] = np.where(np.isnan(stack[0, -1]), np.nan, census)
    return np.asarray(wedged)


def carry_forward(stack: Floats, links: Floats, revised: Floats) -> Floats:
    """All the levels: the revised early ones, and then the old ones with the difference growing by each link."""
    known = revised.shape[1]
    difference = (revised[:, -1:] - stack[:, known - 1 : known]) * np.cumprod(links[known:], axis=0)
    return np.concatenate([revised, np.maximum(stack[:, known:] + difference, 0)], axis=1)


def implied_links(level: Floats, links: Floats, moved: slice) -> Floats:
    """A cell keeps its link, except in the `moved` periods, where it becomes the ratio of the new levels."""
    implied = links.copy()
    implied[moved] = np.where(np.isfinite(level), ratio(level, earlier(level, 1), np.nan), links)[moved]
    return implied
