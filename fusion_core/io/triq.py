"""Cart3D's triangulations, which FUN3D's and OVERFLOW's tools write too."""

from functools import partial
from pathlib import Path

import numpy as np

from fusion_core.io.numbers import Stream, read_fitting
from fusion_core.io.zones import Zones, check_size, choose, keep_cells
from fusion_core.surface.mesh import Surface

MAX_STATES = 100


def read(path: Path, zones: Zones) -> Surface:
    """The zones are the component numbers."""
    surface = read_fitting(path, partial(_read, header=3 if path.suffix.lower() == ".triq" else 2))
    if not zones:
        return surface
    numbers = np.unique(surface.cell_data["component"])
    chosen = numbers[choose(list(map(str, numbers)), zones)]
    return keep_cells(surface, np.isin(surface.cell_data["component"], chosen))


def _read(stream: Stream, header: int) -> Surface:
    nodes, count, states = [*stream.integers(header).tolist(), 0][:3]
    check_size(count)
    check_size(states, "variables", MAX_STATES)
    points = stream.reals(3 * nodes).reshape(nodes, 3)
    triangles = stream.integers(3 * count).reshape(count, 3) - 1
    component = stream.integers(count)
    values = stream.reals(nodes * states).reshape(nodes, states)
    # Cp comes first. What follows it depends on the program that wrote the file.
    arrays = {f"q{k + 1}" if k else "Cp": column for k, column in enumerate(values.T)}
    return Surface.from_cells(
        points, triangles, point_data=arrays, cell_data={"component": component}
    )
