"""Adding a PSU to a stratum that has several.

The chance of adding a PSU depends on which ones are there already, and a balanced draw has no formula for those joint
probabilities. So the chances are fitted over the real sample and the trial draws together, until on average each PSU
gains what it should. The real sample is equally likely to be any one of them, so it too gains that in expectation.
"""

import numpy as np
from scipy.optimize import brentq

from stratune.core.arrays import Bools, Floats

MARGIN = 0.8
"""No PSU is added in more than this share ÷ n of the samples of n that lack it. At a share of 1, fitting chances exist
whatever the joint probabilities are. The rest is room for the trial draws to differ from their expectation."""
MOST_ROUNDS = 1000


def raised_probabilities(before: Floats, sizes: Floats) -> Floats:
    """Probabilities that add up to one more, none lower than before, and in proportion to size where they can be."""
    count: int = round(before.sum())
    if _is_crowded(before):
        return np.minimum(1, before + (1 - before) / (len(before) - count))
    most = before + (1 - before) * MARGIN / count

    def excess(scale: float) -> float:
        return float(np.clip(scale * sizes, before, most).sum()) - count - 1

    scale: float = brentq(excess, 0, 2 / sizes.min(), xtol=1e-300, maxiter=500)
    return np.clip(scale * sizes, before, most)


def supplement_chances(before: Floats, after: Floats, held: Bools) -> Floats:
    """For each sample, numbers in proportion to each PSU's chance of being added."""
    absent = (~held).astype(np.float64)
    if _is_crowded(before):
        return absent
    gains = after - before
    # A likely PSU is absent from few samples, so its gain follows their number. That is linear, and so unbiased.
    likely = (before > 0.5) & (gains > 0)
    gains[likely] *= absent[:, likely].mean(axis=0) / (1 - before[likely])
    gains[~likely] *= (1 - gains[likely].sum()) / gains[~likely].sum()
    factors = gains
    for _ in range(MOST_ROUNDS):
        reach = (1 / (absent @ factors)) @ absent / len(absent)
        if np.allclose(factors * reach, gains, rtol=1e-11, atol=0):
            break
        factors = np.divide(gains, reach, out=np.zeros(len(gains)), where=reach > 0)
    return np.asarray(absent * factors)


def _is_crowded(probabilities: Floats) -> bool:
    """Whether so few PSUs are left that only equal chances are sure to work. They need no joint probabilities."""
    count = round(probabilities.sum())
    return bool((len(probabilities) - count) * MARGIN <= count)
