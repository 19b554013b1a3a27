"""Remake the files in computed/: python -m data.rae2822.compute WORK [SET ...].

Finished runs stay in the folder WORK, so an interrupted command carries on where it stopped.
"""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

import numpy as np

from data.rae2822.designs import SETS, Run
from data.rae2822.flows import COMPUTED
from data.rae2822.solver import DRIFT, solve
from data.su2 import SolverError
from fusion_core.io.atomic import replacing

RESULT = "result.npz"

# Behind a strong shock the flow separates, and large steps keep it rocking.
GENTLE = {"CFL_NUMBER": 5.0, "CFL_ADAPT_PARAM": (0.5, 1.2, 5.0, 100.0), "ITER": 3000}


def converge(run: Run, folder: Path, start: Path | None) -> None:
    """Solve from `start`, or failing that gently from free stream; save only a converged result."""
    options = {"MACH_NUMBER": run.mach, "AOA": run.alpha, "REYNOLDS_NUMBER": run.reynolds}
    for stepping, first in (({}, start), (GENTLE, None)):
        try:
            result = solve(folder, run.wall(), run.grid, options | stepping, first)
        except SolverError as error:
            print(error, flush=True)
            continue
        print(f"{folder}: {result['iterations']} steps, drift {result['drift']:.1e}", flush=True)
        if result["drift"] <= DRIFT:
            with replacing(folder / RESULT) as temporary:
                np.savez(temporary, **result)
            return
    print(f"{folder} did not converge and is left out", flush=True)


def store(path: Path, solved: list[tuple[Run, Path]]) -> None:
    """Write a set as one archive, whose arrays have one row for each run."""
    rows = []
    for run, folder in solved:
        inputs = {key: getattr(run, key) for key in ("name", "mach", "reynolds", "alpha")}
        if run.bumps.any():
            inputs["bumps"] = run.bumps
        with np.load(folder / RESULT, allow_pickle=False) as result:
            rows.append({**inputs, "xy": run.wall()[:-1], **result})
    arrays: dict[str, Any] = {key: np.array([row[key] for row in rows]) for key in rows[0]}
    arrays["cp"] = arrays["cp"].astype(np.float32)
    with replacing(path) as temporary:
        np.savez_compressed(temporary, **arrays)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="the folder for the solver's files")
    parser.add_argument("sets", nargs="*", help=f"any of {', '.join(SETS)}; all by default")
    arguments = parser.parse_args()
    if unknown := set(arguments.sets) - set(SETS):
        parser.error(f"there is no set {unknown.pop()}: choose from {', '.join(SETS)}")
    jobs = {
        name: [(run, arguments.work / name / run.name) for run in design()]
        for name, design in SETS.items()
    }
    solved = [job for group in jobs.values() for job in group if (job[1] / RESULT).exists()]
    for name in arguments.sets or SETS:
        for run, folder in jobs[name]:
            if not (folder / RESULT).exists():
                starts = [(run.distance(near), at) for near, at in solved if near.grid == run.grid]
                converge(run, folder, min(starts)[1] if starts else None)
                if (folder / RESULT).exists():
                    solved.append((run, folder))
        store(COMPUTED / f"{name}.npz", [job for job in jobs[name] if (job[1] / RESULT).exists()])


if __name__ == "__main__":
    main()
