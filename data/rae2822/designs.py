"""The sets of runs: which conditions, shapes and grids each one holds."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from scipy.spatial.distance import pdist

from data.rae2822.experiment import cases
from data.rae2822.mesh import Array, Grid, contour

GRIDS = {
    "coarse": Grid(upper=80, lower=48, wake=20, normal=44, wall=4.5e-6),
    "medium": Grid(upper=120, lower=72, wake=30, normal=66, wall=3e-6),
    "fine": Grid(upper=180, lower=108, wake=45, normal=99, wall=2e-6),
}

# Mach, Reynolds number and angle. The paper gives no ranges: these span its eleven cases.
LOW, HIGH = np.array([0.6, 2.7e6, -2.18]), np.array([0.75, 6.5e6, 3.22])

PEAKS = np.linspace(0.05, 0.89, 15)  # x/c of the Hicks-Henne bumps on each side
AMPLITUDE = 0.001  # chords of height for a shape variable of 1


@dataclass(frozen=True)
class Run:
    """One flow to solve: on the RAE2822 itself unless `bumps` is set."""

    name: str
    mach: float
    reynolds: float
    alpha: float
    grid: Grid = GRIDS["medium"]
    bumps: Array = field(default_factory=lambda: np.zeros(2 * len(PEAKS)))

    def wall(self) -> Array:
        """Return the closed contour. The upper side's bumps come first; positive is upward."""
        x, y = contour(self.grid).T
        basis = AMPLITUDE * np.sin(np.pi * x[:, None] ** (np.log(0.5) / np.log(PEAKS))) ** 4
        upper, lower = np.split(self.bumps, 2)
        rise = np.where(np.arange(len(x)) < self.grid.upper, basis @ upper, basis @ lower)
        return np.column_stack([x, y + rise])

    def distance(self, other: Run) -> float:
        """Say how unlike two flows are; the Reynolds number hardly matters."""
        condition = [(self.mach - other.mach) / 0.02, self.alpha - other.alpha]
        return float(np.linalg.norm(np.r_[condition, self.bumps - other.bumps]))


def study() -> list[Run]:
    """The paper's cases at the geometric angle and, named with a `c`, at the corrected one."""
    return [
        Run(f"{number}{suffix}", case.mach, case.reynolds, alpha)
        for number, case in cases().items()
        for suffix, alpha in (("", case.alpha), ("c", case.alpha_corrected))
        if alpha is not None
    ]


def refinement(level: str) -> list[Run]:
    """AGARD case 9 at its corrected angle, on another grid than the study's."""
    return [replace(run, grid=GRIDS[level]) for run in study() if run.name == "7c"]


def hypercube(size: int) -> list[Run]:
    """A maximin Latin hypercube: swap entries at random, and keep what spreads the points."""
    random = np.random.default_rng(size)
    points = np.column_stack([random.permutation(size) + 0.5 for _ in LOW]) / size
    crowding = np.inf
    for _ in range(20_000):
        trial, axis, rows = points.copy(), random.integers(3), random.integers(size, size=2)
        trial[rows, axis] = trial[rows[::-1], axis]
        # Morris and Mitchell's smooth stand-in for the smallest distance.
        if (score := np.sum(pdist(trial) ** -30.0)) < crowding:
            points, crowding = trial, score
    conditions = sorted((LOW + points * (HIGH - LOW)).round(6).tolist())
    return [Run(str(index), *condition) for index, condition in enumerate(conditions)]


def shapes() -> list[Run]:
    """Aerofoils whose shape variables are uniform from -1 to 1, at AGARD case 6's condition."""
    draws = np.random.default_rng(2822).uniform(-1.0, 1.0, (320, 2 * len(PEAKS))).round(4)
    grid = GRIDS["coarse"]
    return [Run(str(i), 0.725, 6.5e6, 2.54, grid, bumps) for i, bumps in enumerate(draws)]


SETS: dict[str, Callable[[], list[Run]]] = {
    "study": study,
    "grid-coarse": partial(refinement, "coarse"),
    "grid-fine": partial(refinement, "fine"),
    "shapes": shapes,
    **{f"hypercube-{size}": partial(hypercube, size) for size in (80, 40, 20)},
}
