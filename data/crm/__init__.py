"""The NASA Common Research Model: computed flow, measured taps and loads, simulated paint.

A half model in full-scale inches, with x aft, y to starboard and z up.
"""

from data.crm.geometry import REFERENCE
from data.crm.measurements import TunnelPoint, tunnel, tunnel_points
from data.crm.remeshing import coarsen, refine
from data.crm.simulation import Simulation, simulate
from data.crm.solutions import cfd, conditions, runs, truth, truth_conditions

__all__ = [
    "REFERENCE",
    "Simulation",
    "TunnelPoint",
    "cfd",
    "coarsen",
    "conditions",
    "refine",
    "runs",
    "simulate",
    "truth",
    "truth_conditions",
    "tunnel",
    "tunnel_points",
]
