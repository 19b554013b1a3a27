"""The stored SU2 solutions. All are computed, none measured."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fusion_core import Frame, InputError, Surface

COMPUTED = Path(__file__).parent / "computed"

Runs = dict[str, NDArray[Any]]


def frame(alpha: float) -> Frame:
    """Return the section's reference values at an angle in degrees."""
    return Frame(alpha=alpha, area=1.0, chord=1.0, moment_center=(0.25, 0.0, 0.0), up="y")


@dataclass(frozen=True)
class Flow:
    """One RANS solution. Its points run from the tail over the top and back, the tail once.

    Loads are the solver's own, the moment about the quarter chord and positive nose up.
    """

    name: str
    mach: float
    reynolds: float
    alpha: float
    xy: NDArray[np.float64]
    cp: NDArray[np.float64]
    CL: float
    CD: float
    CM: float
    CL_pressure: float
    CD_pressure: float
    CM_pressure: float
    iterations: int
    residual: float  # log10 of the last root-mean-square density residual
    drift: float  # the most that a load moved in the last 50 iterations
    y_plus: float  # the largest on the wall

    @property
    def surface(self) -> Surface:
        return Surface.from_contour(self.xy, point_data={"Cp": self.cp})


def runs(name: str) -> Runs:
    """Return a stored set: the fields of `Flow` as arrays, with one row for each run."""
    names = sorted(path.stem for path in COMPUTED.glob("*.npz"))
    if name not in names:
        raise InputError(f"There is no stored set {name}: choose from {', '.join(names)}.")
    with np.load(COMPUTED / f"{name}.npz", allow_pickle=False) as archive:
        return {**archive, "cp": archive["cp"].astype(np.float64)}


def flows(name: str) -> dict[str, Flow]:
    """Return a stored set run by run."""
    table = {key: column for key, column in runs(name).items() if key != "bumps"}
    columns = [column if column.ndim > 1 else column.tolist() for column in table.values()]
    rows = [Flow(**dict(zip(table, row, strict=True))) for row in zip(*columns, strict=True)]
    return {flow.name: flow for flow in rows}


def cfd(case: int, corrected: bool = False) -> Flow:
    """Return the RANS solution of the paper's case, at its geometric or its corrected angle."""
    study = flows("study")
    if str(case) not in study:
        raise InputError(f"There is no RAE2822 case {case!r}: the paper numbers them 1 to 11.")
    if corrected and f"{case}c" not in study:
        raise InputError(f"Case {case} has no corrected angle: use its geometric one.")
    return study[f"{case}c" if corrected else str(case)]


def grids() -> list[Flow]:
    """Return AGARD case 9 at its corrected angle on the coarse, the usual and the fine grid."""
    return [flows(name)["7c"] for name in ("grid-coarse", "study", "grid-fine")]


def hypercube(size: int) -> Runs:
    """Return the 20, 40 or 80 RANS solutions of a Latin hypercube in Mach, Reynolds and angle."""
    return runs(f"hypercube-{size}")


def shapes() -> Runs:
    """Return RANS solutions on reshaped aerofoils; `bumps` holds their shape variables."""
    return runs("shapes")
