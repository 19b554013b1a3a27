"""Find taps whose readings no flow explains."""

from __future__ import annotations

import numpy as np

from fusion_core.arrays import Mask
from fusion_core.calibrated.posterior import Belief
from fusion_core.calibrated.readings import Readings

LIMIT = 4.5  # sigmas
LEAST = 0.1  # a smaller misfit in Cp is never called a fault
ROW = 0.03  # taps this close in stretched span are in one row


def faulty_taps(belief: Belief, taps: Readings) -> Mask:
    """Set aside, worst first, each spike that is far from what all other readings predict."""
    faulty = np.zeros(len(taps.cp), dtype=bool)
    while faulty.sum() < 0.2 * len(faulty):
        kept = np.flatnonzero(~faulty)
        live = taps[kept]
        misfit, sigma = belief[kept].read(live.cp, live.noise).leave_one_out()
        suspects = np.flatnonzero((abs(misfit) > LIMIT * sigma) & (abs(misfit) > LEAST))
        suspects = suspects[np.argsort(-abs(misfit / sigma)[suspects])]
        worst = next((k for k in suspects if _is_spike(live, k, misfit[k])), None)
        if worst is None:
            break
        faulty[kept[worst]] = True
    return faulty


def _is_spike(taps: Readings, k: int, misfit: float) -> bool:
    """Whether a tap stands out from the taps both ahead of it and behind it.

    A tap in a shock lies between those two. A suction peak stands out, so it is spared at the nose.
    """
    position, normals = taps.places.position, taps.places.normals
    step = position - position[k]
    if misfit < 0 and abs(position[k, 0]) < 0.05 and taps.cp[k] < 0:
        return False
    same_side = (normals[:, 2] < 0) == (normals[k, 2] < 0)
    in_row = same_side & (abs(step[:, 1]) < ROW) & (abs(step[:, 0]) < 0.3)
    for way in (1, -1):
        beside = np.flatnonzero(in_row & (way * step[:, 0] > 1e-3))
        if len(beside):
            neighbour = beside[np.argmin(abs(step[beside, 0]))]
            if (taps.cp[k] - taps.cp[neighbour]) / misfit < 0.25:
                return False
    return True
