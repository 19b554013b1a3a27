"""Small surfaces whose areas, normals and loads are known."""

import numpy as np

from fusion_core import Frame, Surface

REFERENCE = {"alpha": 0.0, "area": 1.0, "chord": 1.0, "moment_center": (0.0, 0.0, 0.0)}


def frame(**changes):
    return Frame(**REFERENCE | changes)


def cells_of(surface):
    return [cell.tolist() for cell in np.split(surface.connectivity, surface.offsets[1:-1])]


def grid(points, *, triangles=False):
    """The cells between an (i, j, 3) array of points; their normals are i cross j."""
    index = np.arange(points[..., 0].size).reshape(points.shape[:2])
    quads = np.stack([index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]], -1)
    cells = quads[..., [0, 1, 2, 0, 2, 3]].reshape(-1, 3) if triangles else quads.reshape(-1, 4)
    return Surface.from_cells(points.reshape(-1, 3), cells)


def sphere(n, *, triangles=False):
    """A unit sphere wound outward, with its poles on y and unmerged points along its seam."""
    polar, around = np.meshgrid(np.linspace(0, np.pi, n + 1), np.linspace(0, 2 * np.pi, 2 * n + 1))
    points = [np.sin(polar) * np.cos(around), np.cos(polar), np.sin(polar) * np.sin(around)]
    return grid(np.stack(points, -1), triangles=triangles)


def contour(n, thickness=0.12):
    """x and height of n points round a unit chord, from the sharp tail over the top."""
    angle = np.linspace(0, 2 * np.pi, n, endpoint=False)
    x = (1 + np.cos(angle)) / 2
    return np.column_stack([x, 0.77 * thickness * np.sin(angle) * np.sqrt(1 - x)])


def wing(around=60, along=20, *, span=(0, 4), sweep=0.0, thickness=0.12, triangles=False):
    """A wing of unit chord wound outward, open at both ends."""
    x, z = contour(around, thickness)[np.arange(around + 1) % around].T[:, :, None]
    y = np.linspace(*span, along + 1)
    points = np.stack(np.broadcast_arrays(x + sweep * abs(y), y, z), -1)
    return grid(points.transpose(1, 0, 2), triangles=triangles)


def with_cp(surface, cp, **others):
    return surface.with_cell_data({"Cp": np.asarray(cp, dtype=float), **others})


def lifting(surface):
    """A smooth Cp with suction above, which falls towards the tip."""
    x, y, _ = surface.centroids.T
    return with_cp(surface, 0.2 * x - 0.1 - 0.3 * surface.normals[:, 2] * np.cos(y / 4))
