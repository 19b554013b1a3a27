"""Put a solution on more cells or fewer, such as the paper's 595,642 and 8,688."""

import numpy as np

from data.crm.sampling import onto_cells
from data.crm.solutions import stored_mesh
from fusion_core import InputError, Surface


def refine(surface: Surface, cells: int) -> Surface:
    """Halve the longest edges of a triangulated half model until it has exactly `cells` cells.

    Point arrays are interpolated. A cell array is taken from the point array of its name, or
    else from the parent cell. The shape and the detail of the field stay as they are.
    """
    if cells < len(surface):
        raise InputError(f"The surface already has {len(surface):,} cells: ask for more.")
    points, triangles = surface.points, surface.connectivity.reshape(len(surface), 3)
    point_data, parent = dict(surface.point_data), np.arange(len(surface))
    while wanted := cells - len(triangles):
        ends = np.sort([triangles, np.roll(triangles, -1, axis=1)], axis=0).reshape(2, -1)
        keys, edges, faces = np.unique(
            ends[0] * len(points) + ends[1], return_inverse=True, return_counts=True
        )
        a, b = np.divmod(keys, len(points))
        # An inner edge adds two cells, so an odd last one comes from the symmetry plane's rim.
        length = np.linalg.norm(points[a] - points[b], axis=1) * (faces <= wanted)
        edges = edges.reshape(-1, 3)
        side = length[edges].argmax(axis=1)
        longest = edges[np.arange(len(edges)), side]
        # Only an edge that is longest in all its faces is cut, which leaves no hanging points.
        agreed = np.bincount(longest, minlength=len(keys)) == faces
        chosen = np.flatnonzero(agreed & (length >= np.median(length)))
        chosen = chosen[np.argsort(-length[chosen], kind="stable")]
        chosen = chosen[np.cumsum(faces[chosen]) <= wanted]
        if not len(chosen):
            raise InputError("A closed surface gains cells in pairs: ask for one cell more.")
        middle = np.full(len(keys), -1)
        middle[chosen] = len(points) + np.arange(len(chosen))
        a, b = a[chosen], b[chosen]
        points = np.vstack([points, (points[a] + points[b]) / 2])
        point_data = {k: np.concatenate([v, (v[a] + v[b]) / 2]) for k, v in point_data.items()}
        cut = np.flatnonzero(middle[longest] >= 0)
        p, q, r = (triangles[cut, (side[cut] + k) % 3] for k in range(3))
        m = middle[longest[cut]]
        triangles = np.vstack([triangles, np.column_stack([m, q, r])])
        triangles[cut] = np.column_stack([p, m, r])
        parent = np.concatenate([parent, parent[cut]])
    cell_data = {
        name: point_data[name][triangles].mean(axis=1) if name in point_data else values[parent]
        for name, values in surface.cell_data.items()
    }
    return Surface.from_cells(points, triangles, point_data=point_data, cell_data=cell_data)


def coarsen(solution: Surface) -> Surface:
    """A surface from `cfd` or `truth`, sampled at the centroids of a mesh of 8,688 cells."""
    points, triangles, part = stored_mesh("coarse")
    cp = onto_cells("coarse") @ solution.point_data["Cp"]
    return Surface.from_cells(points, triangles, cell_data={"Cp": cp, "part": part})
