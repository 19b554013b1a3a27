"""Lay the Euler solution beside the measured taps and, where they are at hand, the FUN3D cuts."""

import os

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure

from data.crm import fun3d
from data.crm.measurements import DEAD, tap_layout, tunnel
from data.crm.sampling import onto_wing
from data.crm.solutions import cfd_between


def plot_comparison(point: int = 410) -> Figure:
    """Cp along the nine rows of taps. FUN3D is drawn at Mach 0.85 if FUSION_CORE_DATA is set."""
    measured, layout = tunnel(point), tap_layout()
    cp = cfd_between(measured.mach, measured.alpha).point_data["Cp"]
    reference, cuts = os.environ.get("FUSION_CORE_DATA"), {}
    if reference and abs(measured.mach - fun3d.MACH) < 0.005:
        cuts = fun3d.fun3d_cuts(reference, measured.alpha)
    xc, side = np.linspace(-1, 1, 401) ** 2, np.repeat(["upper", "lower"], [201, 200])

    figure, axes = plt.subplots(
        3, 3, figsize=(10, 8), sharex=True, sharey=True, layout="constrained"
    )
    for axis, row in zip(axes.flat, np.unique(layout["row"]), strict=True):
        live = (layout["row"] == row) & (measured.taps.cp != DEAD)
        eta = layout["eta"][live][0]
        axis.plot(xc, onto_wing(eta, xc, side) @ cp, color="#0072B2", label="SU2 Euler (computed)")
        if cuts:
            label = "FUN3D RANS, B. Stanford (computed)"
            axis.plot(xc, cuts[eta].at(xc, side), "--", color="#D55E00", label=label)
        for skin, fill in (("upper", "black"), ("lower", "white")):
            taps = live & (layout["side"] == skin)
            label = f"NASA NTF taps, {skin} (measured)"
            axis.plot(layout["xc"][taps], measured.taps.cp[taps], "ko", ms=4, mfc=fill, label=label)
        axis.set(title=f"Row {row}, {eta:.0%} of the semispan", xlabel="$x/c$", ylabel="$C_p$")
        axis.label_outer()
    axis.invert_yaxis()
    figure.legend(*axis.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    figure.suptitle(f"CRM, tunnel point {point}: Mach {measured.mach:.3f}, {measured.alpha:.2f}°")
    return figure
