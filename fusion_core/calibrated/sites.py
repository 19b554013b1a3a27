"""Thin cells to sites on a lattice in the chart, so that the mesh's fineness does not matter."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_matrix

from fusion_core.arrays import Array, Indices
from fusion_core.calibrated.chart import Located
from fusion_core.calibrated.rows import combine
from fusion_core.surface.geometry import lengths
from fusion_core.surface.skin import averaging, lattice

# Boxes away from the wing are this many times wider.
BODY = 4.0


def boxes(where: Located, spacing: float) -> Indices:
    """Group points by boxes of this size along the chord, and by the way they face."""
    wide = np.where(where.near_wing > 0.85, 1.0, BODY)[:, None]
    size = spacing * np.array([1, 1.5, 3])
    turn = where.normals[:, ::2] / min(25 * spacing, 0.8)
    # Without its sign, the two skins of a flat trailing edge could share a box.
    return lattice(np.hstack([where.position / (wide * size), turn, wide, where.lower[:, None]]))


def merged(where: Located, group: Indices, weights: Array) -> tuple[Located, csr_matrix]:
    """One point for each group, and the matrix that averages values over the groups."""
    mean = averaging(group, weights)
    sites = combine([where], lambda arrays: mean @ arrays[0])
    return replace(sites, normals=sites.normals / (lengths(sites.normals)[:, None] + 1e-30)), mean


def lifted(position: Array, normals: Array, turn: float = 0.1) -> Array:
    """Six coordinates for neighbour searches that stay on one skin."""
    return np.hstack([position, turn * normals])


def sample(position: Array, normals: Array, odds: Array, count: int) -> Indices:
    """About `count` points, as if at random, but the same ones when the points move a little."""
    box = np.floor(lifted(position, normals) / 0.0137 + 0.4137)
    draw = np.sin(box @ [12.9898, 78.233, 37.719, 4.581, 93.989, 57.131]) * 43758.5453 % 1
    return np.sort(np.argsort(draw / odds, kind="stable")[:count])
