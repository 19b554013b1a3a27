"""Surrogates of fused fields and of CFD alone, at each CRM tunnel point withheld in turn."""

import warnings

import numpy as np

import fusion_core
from data import crm
from data.crm.measurements import DEAD
from fusion_core.ridge import FieldSurrogate
from fusion_core.surface.skin import Skin
from fusion_core.surface.transfer import place_taps
from tests.benchmarks.ridge_common import rms


def sweep():
    """The measured points at Mach 0.85 that the CFD's angles enclose, and their fusions."""
    angles = [alpha for mach, alpha in crm.conditions() if abs(mach - 0.85) < 0.005]
    for number, (mach, alpha) in crm.tunnel_points().items():
        if abs(mach - 0.85) < 0.005 and min(angles) <= alpha <= max(angles):
            point, cfd = crm.tunnel(number), crm.cfd_between(mach, alpha)
            settings = {"load": point.balance, "alpha": alpha, **crm.REFERENCE}
            yield point, fusion_core.fuse(cfd, taps=point.taps, **settings)


def main():
    warnings.filterwarnings("ignore", "Taps set aside")
    points, fusions = zip(*sweep(), strict=True)
    surface, alpha = fusions[0].surface, np.array([point.alpha for point in points])
    skin = Skin(surface.centroids, surface.normals, crm.REFERENCE["chord"])
    cells = place_taps(points[0].taps, surface, skin)[0].cells
    fused, sigma, cfd = np.array([(f.cp_map, f.cp_sigma, f.cp_cfd) for f in fusions]).swapaxes(0, 1)

    print("RMS error at every live tap (measured) of the withheld point")
    for k, point in enumerate(points):
        rest, live = np.arange(len(points)) != k, point.taps.cp != DEAD
        ours = FieldSurrogate().fit(alpha[rest], fused[rest], sigma[rest])
        plain = FieldSurrogate().fit(alpha[rest], cfd[rest])
        error, baseline = (
            (model.predict(point.alpha)[0, cells] - point.taps.cp)[live] for model in (ours, plain)
        )
        band = 1.96 * ours.predict_sigma(point.alpha)[0, cells[live]]
        print(
            f"  point {point.point}, {point.alpha:.2f} degrees: fused {rms(error):.3f}, "
            f"CFD {rms(baseline):.3f}, ratio {rms(error) / rms(baseline):.2f}; "
            f"the 95% band covers {np.mean(abs(error) < band):.0%}"
            + (" (extrapolated)" if ours.box.outside(point.alpha).any() else ""),
            flush=True,
        )


if __name__ == "__main__":
    main()
