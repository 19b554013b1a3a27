"""Run SU2_CFD in a folder, and read its history and surface output."""

from __future__ import annotations

import csv
import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Table = dict[str, NDArray[np.float64]]

CONFIG = "case.cfg"
LOG = "su2.log"


class SolverError(RuntimeError):
    """SU2 stopped with an error, divergence included."""


def format_value(value: object) -> str:
    """Spell a value as SU2 does: YES or NO for a bool, brackets round a sequence."""
    if isinstance(value, bool):
        return "YES" if value else "NO"
    if isinstance(value, (list, tuple)):
        return "(" + ", ".join(format_value(item) for item in value) + ")"
    return str(value)


def write_config(path: Path, options: Mapping[str, object]) -> None:
    """Write one `NAME= value` line per option."""
    path.write_text("".join(f"{name}= {format_value(value)}\n" for name, value in options.items()))


def run(folder: Path, options: Mapping[str, object]) -> None:
    """Run SU2_CFD on one core in `folder`, which also receives the config and the log.

    A normal return does not mean convergence: SU2 also exits cleanly at its iteration limit.
    """
    program = shutil.which("SU2_CFD")
    if program is None:
        raise FileNotFoundError("SU2_CFD is not on PATH: activate the solver environment first")
    folder.mkdir(parents=True, exist_ok=True)
    write_config(folder / CONFIG, {"SURFACE_FILENAME": "surface_flow", **options})
    with (folder / LOG).open("w") as log:
        status = subprocess.run(
            [program, CONFIG],
            cwd=folder,
            env={**os.environ, "OMP_NUM_THREADS": "1"},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=subprocess.STDOUT,
            check=False,
        ).returncode
    if status != 0:
        tail = "\n".join((folder / LOG).read_text(errors="replace").splitlines()[-20:])
        raise SolverError(f"SU2_CFD exited with status {status} in {folder}:\n{tail}")


def read_table(path: Path) -> Table:
    """Read one of SU2's CSV files into columns by name."""
    with path.open(newline="") as file:
        names = [name.strip(' "') for name in next(csv.reader(file))]
        values = np.loadtxt(file, delimiter=",", ndmin=2)
    return dict(zip(names, values.T, strict=True))


def read_history(folder: Path) -> Table:
    """Read the convergence history, one row per iteration: `CL`, `rms[Rho]` and so on."""
    return read_table(folder / "history.csv")


def read_surface(folder: Path) -> Table:
    """Read the SURFACE_CSV output, sorted by the mesh's `PointID`.

    It holds `Pressure_Coefficient` only if WRT_RESTART_COMPACT is off.
    """
    table = read_table(folder / "surface_flow.csv")
    order = np.argsort(table["PointID"])
    return {name: column[order] for name, column in table.items()}
