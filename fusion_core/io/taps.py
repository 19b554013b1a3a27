"""Read a table of taps."""

from __future__ import annotations

import numpy as np

from fusion_core.io.source import File
from fusion_core.io.tables import read_table
from fusion_core.surface.loads import Frame
from fusion_core.surface.mesh import Surface
from fusion_core.surface.pressure import CP_NAMES
from fusion_core.surface.taps import Taps


def read_taps(path: File, surface: Surface, frame: Frame) -> Taps:
    table = read_table(path)
    axes = [axis for axis in "xyz" if axis != "z" or table.find("z") or surface.dimension == 2]
    name, sigma = table.find("name", "tap"), table.find("sigma")
    return Taps(
        np.column_stack([table.numbers(axis) for axis in axes]),
        table.numbers("Cp", *CP_NAMES),
        names=table.text(name) if name else None,
        sigma=table.numbers(sigma) if sigma else None,
    )
