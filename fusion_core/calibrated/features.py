"""The prior mean at any point, and the features of the flow that say how far to trust it."""

from __future__ import annotations

import numpy as np

from fusion_core.arrays import Array
from fusion_core.calibrated.chart import XC, Located
from fusion_core.calibrated.kernel import Places
from fusion_core.calibrated.shock import Alignment, blurred, smeared


def kept_detail(change: Array) -> Array:
    """How much of the CFD's cell-to-cell detail to keep: none where its shock has moved away."""
    return np.exp(-((change / 0.1) ** 2))


def describe(where: Located, cfd: Array, shocks: Alignment) -> Places:
    """Places with all the features of TERMS; those that come from paint are still zero."""
    aligned, on, near = shocks.aligned, where.on_wing, where.near_wing
    old, new = where.look_up(shocks.cfd), where.look_up(aligned)
    mean = cfd + on * (new + kept_detail(new - old) * (cfd - old) - cfd)

    def on_wing(table: Array) -> Array:
        return on * where.look_up(table)

    def bending(width: float) -> Array:
        return np.sqrt(blurred((aligned - blurred(aligned, width)) ** 2, width))

    xc = where.position[:, 0].clip(0, 1)
    slope = np.gradient(smeared(aligned, 0.01), XC, axis=-1) * np.clip(XC / 0.1, 0, 1) ** 2
    # Thin-aerofoil theory's change of Cp with incidence, which vanishes at a stagnation point.
    incidence = np.sqrt(np.maximum(1.1 - mean, 0) * (1 - xc) / (xc + 0.01))
    suction = np.maximum(-mean - 0.4, 0)
    features = {
        "wing": near,
        "body": 1 - near,
        "multiple": mean * near,
        "body_multiple": mean * (1 - near),
        "suction": suction,
        "incidence": on * incidence,
        "slope": on_wing(slope),
        "conflict": 0 * mean,
        "unseen": 0 * mean,
        "wing_detail": near,
        "suction_detail": suction,
        "body_detail": 1 - near,
        "roughness": on_wing(bending(0.03)),
        "sharpness": on_wing(aligned - smeared(aligned, 0.04)),
        "trailing_edge": on * np.exp((xc - 1) / 0.05),
        "shock": on_wing(shocks.spread**2 / (shocks.spread + 0.03)),
        "mismatch": 0 * mean,
        "blur": on_wing(np.maximum(bending(0.015) - 0.01, 0)) * np.clip(xc / 0.1, 0.4, 1)
        + 0.2 * on * np.exp((xc - 1) / 0.01),
        "scatter": 0.1 + 0.9 * near,
        "leading_edge": np.exp(-xc / 0.002) * (near > 0.85),
        "forward_scatter": on * np.exp(-xc / 0.15),
        "rough_scatter": on_wing(bending(0.01)),
    }
    return Places(where.position, where.normals, mean, features)
