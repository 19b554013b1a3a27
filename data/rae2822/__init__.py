"""The RAE2822 aerofoil: measured taps and computed flows."""

from data.rae2822.experiment import Case, available, cases, taps
from data.rae2822.flows import Flow, cfd, frame, grids, hypercube, shapes

__all__ = [
    "Case",
    "Flow",
    "available",
    "cases",
    "cfd",
    "frame",
    "grids",
    "hypercube",
    "shapes",
    "taps",
]
