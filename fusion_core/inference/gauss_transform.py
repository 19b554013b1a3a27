"""Sums of a squared exponential kernel over n points, without the n by n matrix."""

from itertools import pairwise

import numpy as np
from scipy.sparse import coo_matrix

from fusion_core.arrays import Array
from fusion_core.surface.skin import build_tree, lattice

# All lengths here are in length scales.
CUTOFF = 5.5  # the kernel is 3e-7 there
WIDTH = 4.0
NODES = 14
REACH = 2  # boxes on each side that a box can feel
CHEBYSHEV = np.cos(np.pi * (np.arange(NODES) + 0.5) / NODES)


def gauss_transform(points: Array, weights: Array, length: float) -> Array:
    """Return sum_j exp(-|x_i - x_j|^2 / 2 length^2) weights_j, for (n, m) weights."""
    scaled = (points - points.min(axis=0)) / length
    box = lattice(scaled / WIDTH - 0.4137)
    counts = np.bincount(box).astype(float)
    # A box costs about as much as this many pairs of points that share one.
    if (counts**2).sum() < 2500 * len(counts):
        return _by_neighbours(scaled, weights)
    return _by_boxes(scaled, weights, box)


def _by_neighbours(points: Array, weights: Array) -> Array:
    i, j = build_tree(points).query_pairs(CUTOFF, output_type="ndarray").T
    squared = sum((axis[i] - axis[j]) ** 2 for axis in np.ascontiguousarray(points.T))
    upper = coo_matrix((np.exp(-squared / 2), (i, j)), shape=(len(points),) * 2)
    return weights + upper @ weights + upper.T @ weights


def _by_boxes(points: Array, weights: Array, box: np.ndarray) -> Array:
    """Move the weights to Chebyshev nodes in each box, apply the kernel there, and move back."""
    order = np.argsort(box)
    starts = np.r_[0, np.cumsum(np.bincount(box))]
    corner, inside = np.divmod(points.take(order, axis=0) / WIDTH, 1.0)
    corners = corner[starts[:-1]].astype(np.int64)
    x, y, z = (_lagrange(2 * axis - 1) for axis in inside.T)
    m = weights.shape[1]
    # Single precision halves the time, and its error is below that of the interpolation.
    scale = abs(weights).max(axis=0) + 1e-300
    loaded = np.ascontiguousarray((weights.take(order, axis=0) / scale).T, dtype=np.float32)
    runs = [slice(*run) for run in pairwise(starts.tolist())]

    nodal = np.zeros((len(runs), m, NODES, NODES, NODES), dtype=np.float32)
    pieces = [(b, piece) for b, run in enumerate(runs) for piece in _split(run)]
    for b, s in pieces:
        left = (loaded[:, None, s] * x[:, s]).reshape(m * NODES, -1)
        plane = (y[:, None, s] * z[:, s]).reshape(NODES**2, -1)
        nodal[b] += (left @ plane.T).reshape(nodal.shape[1:])

    nodal = _apply_kernel(nodal, corners).reshape(len(runs), m * NODES, NODES**2)
    for b, s in pieces:
        plane = (y[:, None, s] * z[:, s]).reshape(NODES**2, -1)
        loaded[:, s] = np.einsum("min,in->mn", (nodal[b] @ plane).reshape(m, NODES, -1), x[:, s])
    result = np.empty(weights.shape)
    result[order] = loaded.T
    return result * scale


def _split(run: slice, size: int = 1024) -> list[slice]:
    """Pieces small enough to stay in the processor's cache."""
    return [slice(i, min(i + size, run.stop)) for i in range(run.start, run.stop, size)]


def _lagrange(t: Array) -> Array:
    """The Lagrange polynomials of the Chebyshev nodes at t, (NODES, n)."""
    vander = np.polynomial.chebyshev.chebvander
    inverse = np.linalg.inv(vander(CHEBYSHEV, NODES - 1)).astype(np.float32)
    return inverse.T @ vander(t.astype(np.float32), NODES - 1).T


def _apply_kernel(nodal: Array, corners: np.ndarray) -> Array:
    """Apply the kernel one axis at a time, storing only the boxes that lead to an occupied one."""
    size = corners.max(axis=0) + 4 * REACH + 1
    strides = np.array([size[1] * size[2], size[2], 1])
    occupied = (corners + 2 * REACH) @ strides
    steps = np.arange(-REACH, REACH + 1)

    def spread(keys: np.ndarray, axis: int) -> np.ndarray:
        return np.unique(keys[:, None] + steps * strides[axis])

    needed = spread(occupied, 2)
    after_x = np.intersect1d(spread(occupied, 0), spread(needed, 1))
    keys = occupied
    for axis, targets in enumerate([after_x, needed, occupied]):
        # The axis to work on comes last, and moves to the front afterwards.
        nodal = np.ascontiguousarray(np.moveaxis(nodal, 2, 4))
        result = np.zeros((len(targets), *nodal.shape[1:]), dtype=np.float32)
        order = np.argsort(keys)
        for step in steps:
            wanted = targets + step * strides[axis]
            source = order[np.searchsorted(keys, wanted, sorter=order).clip(max=len(keys) - 1)]
            hit = keys[source] == wanted
            apart = WIDTH * (step + (CHEBYSHEV[:, None] - CHEBYSHEV) / 2)
            kernel = np.where(abs(apart) < 6.5, np.exp(-(apart**2) / 2), 0).astype(np.float32)
            moved = nodal[source[hit]]
            result[hit] += (moved.reshape(-1, NODES) @ kernel).reshape(moved.shape)
        nodal, keys = result, targets
    return nodal
