"""Fuse CFD, measured pressure and balance loads into one field with an uncertainty."""

from fusion_core.campaign import run_campaign
from fusion_core.errors import FusionWarning, InputError
from fusion_core.fusion import Prepared, fuse, prepare
from fusion_core.inference.cpod import cpod, cpod_bounds
from fusion_core.inference.gappy import gappy_pod
from fusion_core.options import Options
from fusion_core.result import Fusion
from fusion_core.snapshots import fuse_with_snapshots
from fusion_core.surface.loads import Frame, integrate_loads, load_operator
from fusion_core.surface.mesh import Surface
from fusion_core.surface.taps import Taps
from fusion_core.version import __version__

__all__ = [
    "Frame",
    "Fusion",
    "FusionWarning",
    "InputError",
    "Options",
    "Prepared",
    "Surface",
    "Taps",
    "__version__",
    "cpod",
    "cpod_bounds",
    "fuse",
    "fuse_with_snapshots",
    "gappy_pod",
    "integrate_loads",
    "load_operator",
    "prepare",
    "run_campaign",
]
