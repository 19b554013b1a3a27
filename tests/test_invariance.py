"""The same case, stored in another way, gives the same field."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from data import crm
from fusion_core import Surface, Taps, fuse
from fusion_core.io.zones import join, keep_cells

INCH = 0.0254
Y_UP = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])


@cache
def plain_case():
    """A simulated test on a coarse mesh."""
    test = crm.simulate(0.85, 2.0, seed=1)
    paint = crm.coarsen(crm.truth(0.85, 2.0))
    noise = np.random.default_rng(0).normal(0, 0.02, len(paint))
    seen = np.where(paint.centroids[:, 0] > 400, 0.95 * paint.cell_data["Cp"] + noise, np.nan)
    return {
        "cfd": crm.coarsen(test.cfd),
        "psp": paint.with_cell_data({"Cp": seen}),
        "taps": test.taps,
        "load": test.balance,
        "alpha": 2.0,
        **crm.REFERENCE,
    }


def triangles(surface):
    return surface.connectivity.reshape(-1, 3)


def moved(case, matrix):
    taps = case["taps"]
    return case | {
        **{key: replace(case[key], points=case[key].points @ matrix.T) for key in ("cfd", "psp")},
        "taps": Taps(taps.points @ matrix.T, taps.cp, names=taps.names, sigma=taps.sigma),
        "moment_center": matrix @ case["moment_center"],
    }


def in_metres(case):
    lengths = {key: case[key] * INCH for key in ("chord", "span") if key in case}
    return moved(case, INCH * np.eye(3)) | lengths | {"area": case["area"] * INCH**2}


def y_up(case):
    return moved(case, Y_UP) | {"up": "y"}


def reversed_winding(surface, share=1.0):
    cells = triangles(surface)
    turned = np.random.default_rng(0).random((len(cells), 1)) < share
    return replace(surface, connectivity=np.where(turned, cells[:, ::-1], cells).ravel())


def mixed_winding(surface):
    return reversed_winding(surface, 0.5)


def fifty_blocks(surface):
    """Slabs along x, each with its own points, and every other one wound inward."""
    block = np.argsort(np.argsort(surface.centroids[:, 0])) * 50 // len(surface)
    numbered = surface.with_cell_data({**surface.cell_data, "origin": np.arange(len(surface))})
    return join([reversed_winding(keep_cells(numbered, block == k), k % 2) for k in range(50)])


def unmerged_points(surface):
    cells = np.arange(len(surface.connectivity)).reshape(-1, 3)
    points = surface.points[surface.connectivity]
    return Surface.from_cells(points, cells, cell_data=surface.cell_data)


def zero_area_cells(surface):
    extra = np.arange(0, len(surface), len(surface) // 7)
    cells = np.vstack([triangles(surface), triangles(surface)[extra][:, [0, 1, 1]]])
    cp = surface.cell_values("Cp")
    return Surface.from_cells(surface.points, cells, cell_data={"Cp": np.r_[cp, cp[extra]]})


FRAMES = [in_metres, y_up]
MESHES = [reversed_winding, mixed_winding, fifty_blocks, unmerged_points, zero_area_cells]


def fused(case, method, change=None):
    """Cp and sigma, in the order of the plain case's cells."""
    count = len(case["cfd"])
    if change in FRAMES:
        case = change(case)
    elif change:
        case = case | {key: change(case[key]) for key in ("cfd", "psp")}
    result = fuse(**case, method=method)
    order = np.argsort(case["cfd"].cell_data.get("origin", np.arange(count)))
    return np.array([result.cp_map[order], result.cp_sigma[order]])


@cache
def expected(method):
    return fused(plain_case(), method)


@pytest.mark.filterwarnings("ignore::fusion_core.FusionWarning")
@pytest.mark.parametrize("method", ["calibrated", "paper"])
@pytest.mark.parametrize("change", FRAMES + MESHES)
def test_field_does_not_depend_on_how_the_case_is_stored(change, method):
    error = fused(plain_case(), method, change) - expected(method)
    assert np.sqrt((error**2).mean(axis=1)).max() < 1e-3
