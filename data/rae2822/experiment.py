"""The measurements of Cook, McDonald and Firmin: conditions, reported forces and taps."""

from __future__ import annotations

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from data.rae2822.aspire import FILES, find
from data.rae2822.section import height
from fusion_core import InputError, Taps

MEASURED = Path(__file__).parent / "measured"


@dataclass(frozen=True)
class Case:
    """A tunnel condition and its reported forces; None where the project has no published value.

    Angles are in degrees. The moment is about the quarter chord, positive nose up.
    """

    agard: int | None
    mach: float
    reynolds: float
    alpha: float
    alpha_corrected: float | None
    CN: float | None
    CM: float | None


def cases() -> dict[int, Case]:
    """Return the eleven cases by their number in the paper."""
    with (MEASURED / "cases.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    return {
        int(row["case"]): Case(
            int(row["agard"]) if row["agard"] else None,
            float(row["mach"]),
            float(row["reynolds"]),
            float(row["alpha"]),
            *(float(row[key]) if row[key] else None for key in ("alpha_corrected", "CN", "CM")),
        )
        for row in rows
    }


def available() -> list[int]:
    """Return the cases whose taps are at hand: six ship, and five can be downloaded."""
    return [case for case in cases() if case not in FILES or find(case)]


def taps(case: int) -> Taps:
    """Return a case's measured taps, from the upper trailing edge round the nose.

    A name is U for the upper side or L for the lower, then x/c.
    """
    if case not in cases():
        raise InputError(f"There is no RAE2822 case {case!r}: the paper numbers them 1 to 11.")
    if case in FILES:
        return downloaded_taps(case)
    table = np.genfromtxt(
        MEASURED / f"taps-{case}.csv", delimiter=",", names=True, dtype=None, encoding="utf-8"
    )
    points = np.column_stack([table["x"], table["y"]])
    return Taps(points, table["Cp"], names=table["name"].tolist(), sigma=table["sigma"])


def downloaded_taps(case: int) -> Taps:
    """Read ASPIRE's rows of x/c and Cp, and place them on the section."""
    path = find(case)
    if path is None:
        raise InputError(
            f"The taps of RAE2822 case {case} do not ship with the project: "
            "fetch them with `python -m data.rae2822.download`."
        )
    x, cp = np.genfromtxt(path, delimiter=",", skip_header=1).T
    upper = np.arange(len(x)) < np.argmin(x)
    names = [f"{'U' if top else 'L'}{at:.4f}" for top, at in zip(upper, x, strict=True)]
    sigma = 0.0064 if cases()[case].reynolds < 3e6 else 0.0026
    points = np.column_stack([x, height(x, upper)])
    return Taps(points, cp, names=names, sigma=sigma)[np.isfinite(cp)]
