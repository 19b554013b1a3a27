"""Solve the Euler equations round the CRM with SU2: `python -m data.crm.solve WORK_FOLDER`.

Runs already in computed/runs.csv are skipped, so the script can be stopped and started again.
"""

import argparse
import csv
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from data import su2
from data.crm import geometry, mesh, skin
from data.crm.measurements import tunnel_points
from data.crm.solutions import COMPUTED, PAPER_CONDITIONS

RESIDUAL = -3.0  # log10 of the density residual; a cold start peaks near +1.5
OPTIONS = {
    "SOLVER": "EULER",
    "REF_DIMENSIONALIZATION": "FREESTREAM_PRESS_EQ_ONE",
    "REF_AREA": geometry.AREA / 2,
    "REF_LENGTH": geometry.CHORD,
    **{f"REF_ORIGIN_MOMENT_{k}": v for k, v in zip("XYZ", geometry.MOMENT_CENTER, strict=True)},
    "MESH_FILENAME": "mesh.su2",
    "MARKER_EULER": ["wall"],
    "MARKER_MONITORING": ["wall"],
    "MARKER_PLOTTING": ["wall"],
    "MARKER_SYM": ["symmetry"],
    "MARKER_FAR": ["farfield"],
    "CONV_NUM_METHOD_FLOW": "JST",
    "JST_SENSOR_COEFF": [0.5, 0.02],
    "NUM_METHOD_GRAD": "GREEN_GAUSS",
    "TIME_DISCRE_FLOW": "EULER_IMPLICIT",
    "CFL_NUMBER": 10,
    "CFL_ADAPT": True,
    "CFL_ADAPT_PARAM": [0.5, 1.5, 10, 1000, 0.1],
    "LINEAR_SOLVER": "FGMRES",
    "LINEAR_SOLVER_PREC": "ILU",
    "LINEAR_SOLVER_ITER": 8,
    "LINEAR_SOLVER_ERROR": 0.05,
    "ITER": 250,
    "CONV_FIELD": "RMS_DENSITY",
    "CONV_RESIDUAL_MINVAL": RESIDUAL,
    "HISTORY_OUTPUT": ["ITER", "RMS_RES", "AERO_COEFF"],
    "OUTPUT_FILES": ["RESTART", "SURFACE_CSV"],
    "RESTART_FILENAME": "restart",
    "WRT_RESTART_COMPACT": False,
}


@dataclass(frozen=True)
class Run:
    """A nominal condition, and how a truth departs from it (inches and degrees, nose up)."""

    mach: float
    alpha: float
    role: str = "cfd"
    mach_shift: float = 0.0
    alpha_shift: float = 0.0
    tip_rise: float = 0.0
    tip_twist: float = 0.0

    @property
    def name(self) -> str:
        return f"{self.role}-m{self.mach:.3f}-a{self.alpha:.2f}"


# Assumed, not fitted: the wing bends and washes out more as its load grows, and the effective
# condition errs either way in Mach number.
TRUTHS = [
    Run(0.85, 2.0, "truth", -0.018, -0.20, 17, -1.1),
    Run(0.87, 3.0, "truth", -0.016, -0.60, 22, -1.5),
    Run(0.70, 1.5, "truth", +0.006, -0.45, 11, -0.7),
    Run(0.85, 3.0, "truth", -0.014, -0.35, 21, -1.4),
    Run(0.87, 4.0, "truth", -0.020, -0.40, 26, -1.8),
    Run(0.87, 1.5, "truth", -0.012, -0.70, 15, -1.0),
    Run(0.85, 1.5, "truth", +0.014, -0.65, 14, -1.2),
    Run(0.70, 3.0, "truth", -0.008, -0.55, 16, -1.0),
]
POINTS = tunnel_points()
RUNS = [
    Run(*POINTS[410]),
    *(run for truth in TRUTHS for run in (Run(truth.mach, truth.alpha), truth)),
    *(Run(0.85, alpha) for alpha in (4.0, 4.5, 1.0, 0.5, 0.0, -1.5)),
    *(Run(*condition) for condition in reversed(PAPER_CONDITIONS)),
    # The measured points nearest to the conditions that the paper discusses.
    *(Run(*POINTS[point]) for point in (479, 475, 470, 406, 283)),
]


def prepare_mesh(work: Path) -> mesh.Mesh:
    """Build the volume mesh once for the work folder, and store its skin."""
    if not (work / "mesh.npz").exists():
        np.savez(work / "mesh.npz", **asdict(mesh.build()))
    volume = mesh.Mesh(**np.load(work / "mesh.npz"))
    path = COMPUTED / "mesh-cfd.npz"
    if not path.exists():
        skin.save("cfd", volume.points, volume.wing, volume.fuselage)
    if not np.array_equal(np.load(path)["triangles"], np.vstack([volume.wing, volume.fuselage])):
        raise RuntimeError(f"the stored runs are on another mesh: empty {COMPUTED} to remake them")
    return volume


def solve(run: Run, volume: mesh.Mesh, work: Path) -> dict[str, object]:
    """Solve from the nearest finished run, store the wall's Cp, and return the run's record."""
    folder = work / run.name
    folder.mkdir(exist_ok=True)
    points = geometry.deform(volume.points, run.tip_rise, run.tip_twist)
    mesh.write_su2(folder / "mesh.su2", replace(volume, points=points))

    def position(r: Run) -> complex:
        return complex(50 * (r.mach + r.mach_shift), r.alpha + r.alpha_shift + 0.4 * r.tip_twist)

    options = {
        **OPTIONS,
        "MACH_NUMBER": run.mach + run.mach_shift,
        "AOA": run.alpha + run.alpha_shift,
    }
    if starts := [r for r in RUNS if r != run and (work / r.name / "restart.dat").exists()]:
        start = min(starts, key=lambda r: abs(position(r) - position(run)))
        options |= {"RESTART_SOL": True, "SOLUTION_FILENAME": f"../{start.name}/restart"}
    su2.run(folder, options)
    (folder / "mesh.su2").unlink()

    history = su2.read_history(folder)
    if history["rms[Rho]"][-1] > RESIDUAL:
        raise su2.SolverError(f"{run.name} did not converge: see {folder}")
    cp = su2.read_surface(folder)["Pressure_Coefficient"]
    np.save(COMPUTED / f"{run.name}.npy", cp.astype(np.float32))
    loads = {"CL": history["CL"], "CD": history["CD"], "CM": history["CMy"]}
    return {
        "name": run.name,
        **asdict(run),
        **{name: f"{values[-1]:.6f}" for name, values in loads.items()},
        "iterations": len(history["CL"]),
        "residual": f"{history['rms[Rho]'][-1]:.2f}",
        "load_drift": f"{max(np.ptp(values[-10:]) for values in loads.values()):.1e}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="folder for meshes, logs and restart files")
    work = parser.parse_args().work
    work.mkdir(parents=True, exist_ok=True)
    COMPUTED.mkdir(exist_ok=True)
    volume = prepare_mesh(work)
    table = COMPUTED / "runs.csv"
    for run in RUNS:
        done = list(csv.DictReader(table.read_text().splitlines())) if table.exists() else []
        if run.name in {row["name"] for row in done}:
            continue
        record = solve(run, volume, work)
        with table.open("a", newline="") as file:
            writer = csv.DictWriter(file, list(record), lineterminator="\n")
            if not done:
                writer.writeheader()
            writer.writerow(record)
        print(*record.values(), flush=True)


if __name__ == "__main__":
    main()
