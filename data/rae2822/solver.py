"""One SU2 run on an aerofoil: its settings, its stopping rule and what is kept of it."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from data import su2
from data.rae2822.mesh import Array, Grid, c_mesh, write_su2

WINDOW = 50  # iterations over which the loads must stand still
DRIFT = 2e-4  # the most that lift, drag or moment may move in that window

RANS: dict[str, object] = {
    "SOLVER": "RANS",
    "KIND_TURB_MODEL": "SA",
    "MARKER_HEATFLUX": ("wall", 0.0),
    "FREESTREAM_TEMPERATURE": 288.15,
    "REYNOLDS_LENGTH": 1.0,
    "CONV_NUM_METHOD_TURB": "SCALAR_UPWIND",
    "MUSCL_TURB": False,
    "MESH_FILENAME": "mesh.su2",
    "MARKER_FAR": ["far"],
    "MARKER_PLOTTING": ["wall"],
    "MARKER_MONITORING": ["wall"],
    "REF_ORIGIN_MOMENT_X": 0.25,
    "REF_ORIGIN_MOMENT_Y": 0.0,
    "REF_ORIGIN_MOMENT_Z": 0.0,
    "REF_LENGTH": 1.0,
    "REF_AREA": 1.0,
    # Scaled variables let a run start from a solution at another Reynolds number.
    "REF_DIMENSIONALIZATION": "FREESTREAM_PRESS_EQ_ONE",
    "NUM_METHOD_GRAD": "GREEN_GAUSS",
    "CONV_NUM_METHOD_FLOW": "JST",
    "JST_SENSOR_COEFF": (0.5, 0.02),
    "TIME_DISCRE_FLOW": "EULER_IMPLICIT",
    "CFL_NUMBER": 20.0,
    "CFL_ADAPT": True,
    "CFL_ADAPT_PARAM": (0.5, 1.2, 10.0, 1000.0),
    "LINEAR_SOLVER": "FGMRES",
    "LINEAR_SOLVER_PREC": "ILU",
    "LINEAR_SOLVER_ERROR": 0.05,
    "LINEAR_SOLVER_ITER": 10,
    "ITER": 1000,
    "CONV_FIELD": ("LIFT", "DRAG"),
    "CONV_CAUCHY_ELEMS": WINDOW,
    "CONV_CAUCHY_EPS": 3e-6,
    "HISTORY_OUTPUT": ("ITER", "RMS_RES", "AERO_COEFF"),
    "OUTPUT_FILES": ("RESTART", "SURFACE_CSV"),
    "OUTPUT_WRT_FREQ": (100000, 100000),
    "WRT_RESTART_COMPACT": False,
    "WRT_FORCES_BREAKDOWN": True,
    "RESTART_FILENAME": "restart",
}


def read_loads(folder: Path) -> dict[str, float]:
    """Read SU2's total and pressure loads, turning its moment from nose down to nose up."""
    text = (folder / "forces_breakdown.dat").read_text()
    pattern = r"^Total (CL|CD|CM)z?: *(\S+) \| Pressure \(.*?\): *(\S+)"
    loads: dict[str, float] = {}
    for name, total, pressure in re.findall(pattern, text, re.MULTILINE):
        sign = -1.0 if name == "CM" else 1.0
        loads |= {name: sign * float(total), f"{name}_pressure": sign * float(pressure)}
    return loads


def solve(
    folder: Path, wall: Array, grid: Grid, options: Mapping[str, object], start: Path | None
) -> dict[str, Any]:
    """Mesh and solve in `folder`, from the solution in the folder `start` or from free stream.

    Return Cp at the wall's points, the solver's loads and the measures of its convergence.
    """
    folder.mkdir(parents=True, exist_ok=True)
    write_su2(folder / "mesh.su2", c_mesh(wall, grid), grid.wake)
    if start is not None:
        source = os.path.relpath(start / "restart", folder)
        options = {**options, "RESTART_SOL": True, "SOLUTION_FILENAME": source}
    su2.run(folder, {**RANS, **options})
    (folder / "mesh.su2").unlink()
    history, surface = su2.read_history(folder), su2.read_surface(folder)
    return {
        "cp": surface["Pressure_Coefficient"],
        **read_loads(folder),
        "iterations": len(history["CL"]),
        "residual": history["rms[Rho]"][-1],
        "drift": max(np.ptp(history[name][-WINDOW:]) for name in ("CL", "CD", "CMz")),
        "y_plus": surface["Y_Plus"].max(),
    }
