"""The RAE2822 contour, as a smooth curve through its published ordinates."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.interpolate import CubicSpline

ORDINATES = Path(__file__).parent / "measured" / "ordinates.csv"


def height(x: ArrayLike, upper: ArrayLike) -> NDArray[np.float64]:
    """Return y/c at each x/c, on the upper side where `upper` is true and else on the lower."""
    stations, y_upper, y_lower = np.loadtxt(ORDINATES, delimiter=",", skiprows=1).T
    # The round nose is smooth in the signed square root of x, though not in x.
    root = np.sqrt(stations)
    spline = CubicSpline(np.r_[-root[:0:-1], root], np.r_[y_lower[:0:-1], y_upper])
    return np.asarray(spline(np.where(upper, 1.0, -1.0) * np.sqrt(x)), dtype=np.float64)
