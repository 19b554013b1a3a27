"""Bring snapshots to one mesh, and read them at the taps."""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_matrix

from fusion_core.arrays import Array
from fusion_core.errors import InputError
from fusion_core.surface.mesh import Surface
from fusion_core.surface.skin import Skin, dot, row_matrix
from fusion_core.surface.transfer import OFF_SURFACE, PlacedTaps


def onto(target: Surface, source: Surface, cp: Array, chord: float) -> Array:
    """Carry values from one mesh of a model to another."""
    if len(target) == len(source) and np.array_equal(target.centroids, source.centroids):
        return cp
    if target.dimension != source.dimension or (
        abs(target.bounds - source.bounds).max() > OFF_SURFACE * np.ptp(target.bounds, axis=0).max()
    ):
        raise InputError("The solutions are not all of one model: their meshes differ in extent.")
    here, there = (Skin(mesh.centroids, mesh.normals, chord) for mesh in (target, source))
    return there.interpolation(here, section=target.dimension == 1) @ cp


def at_taps(surface: Surface, skin: Skin, taps: PlacedTaps) -> csr_matrix:
    """The (t, n) matrix that interpolates cell values to the taps."""
    if surface.dimension == 2:
        return skin.interpolation(taps.skin)
    # Round a nose Cp changes by 0.2 from cell to cell, so a tap's place within its cell matters.
    cells, rows = taps.cells, np.arange(len(taps.cells))
    beside = skin.lifted_tree.query(skin.lifted[cells], k=[2, 3])[1]
    arms = skin.points[beside] - skin.points[cells, None]
    along = dot(arms, (taps.taps.points - skin.points[cells])[:, None]) / (dot(arms, arms) + 1e-300)
    towards = along.argmax(axis=1)
    share = along[rows, towards].clip(0, 1)
    return row_matrix(np.c_[1 - share, share], np.c_[cells, beside[rows, towards]], len(surface))
