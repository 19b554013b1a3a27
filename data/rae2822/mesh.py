"""A structured C mesh round an aerofoil, in SU2's format.

The map w = sqrt(z - focus) opens the aerofoil and its wake into a low bump on a line. Nearly
straight lines rise from that bump, and squaring them gives a nearly orthogonal mesh.
"""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import brentq

from data.rae2822.section import height

Array = NDArray[np.float64]

FAR = 100.0  # chords from the aerofoil to the outer boundary
FOCUS = 0.004  # half the nose radius, which makes the bump flattest


@dataclass(frozen=True)
class Grid:
    """Cell counts, and the height of the cells on the wall in chords."""

    upper: int
    lower: int
    wake: int
    normal: int
    wall: float


def stations(cells: int, *, upper: bool) -> Array:
    """Return x/c from nose to tail: close at both ends, and where the upper side has its shock."""
    root = np.linspace(0.0, 1.0, 4001)
    x = root**2
    spacing = np.minimum(0.25 + 2.6 * root, 1.0) * (1.0 - 0.9 * np.exp((x - 1.0) / 0.08))
    if upper:
        spacing *= 1.0 - 0.45 * np.exp(-(((x - 0.55) / 0.2) ** 2))
    density = np.hypot(2.0 * root, 0.13) / gaussian_filter1d(spacing, 50, mode="nearest")
    density *= 1.0 + 2.5 * np.exp(-root / 0.12)
    count = np.r_[0.0, np.cumsum(density[1:] + density[:-1])]
    return np.interp(np.linspace(0.0, count[-1], cells + 1), count, root) ** 2


def contour(grid: Grid) -> Array:
    """Return the RAE2822's wall points, from the tail over the top and back: the tail twice."""
    x = np.r_[stations(grid.upper, upper=True)[::-1], stations(grid.lower, upper=False)[1:]]
    return np.column_stack([x, height(x, np.arange(len(x)) < grid.upper)])


def stretch(first: float, cells: int) -> Array:
    """Return points from 0 to 1 whose spacing grows geometrically from `first`."""
    powers = np.arange(cells)
    ratio = brentq(lambda r: first * np.sum(r**powers) - 1.0, 0.5, 4.0)
    return np.r_[0.0, np.cumsum(first * ratio**powers)]


def c_mesh(wall: Array, grid: Grid) -> NDArray[np.complex128]:
    """Return the nodes x + iy, indexed along the C (upper wake first) and away from it."""
    body = wall[:, 0] + 1j * wall[:, 1]
    behind = FAR * stretch(abs(body[1] - body[0]) / FAR, grid.wake)[1:]
    # The cut leaves along the tail's bisector, then levels out.
    slope = np.tan(np.angle(2.0 * body[0] - body[1] - body[-2]))
    wake = body[0] + behind + 0.1j * slope * (1.0 - np.exp(-behind / 0.1))
    z = np.r_[wake[::-1], body, wake] - FOCUS
    base = np.sqrt(abs(z)) * np.exp(0.5j * np.unwrap(np.angle(z)))

    top = np.sqrt(FAR)
    rise = top * np.array([stretch(t, grid.normal) for t in grid.wall / (2 * abs(base) * top)])
    # The wake's cells fan out: wall-thin ones would miss the wake and slow the solver.
    aft = np.r_[behind[::-1], np.zeros(len(body)), behind]
    rise += (0.12 * aft / abs(base))[:, None] * np.linspace(0.0, 1.0, grid.normal + 1)

    tangent = np.gradient(base)
    lean = gaussian_filter1d(np.angle(-tangent), len(base) / 120, mode="nearest")
    direction = 1j * np.exp(1j * lean[:, None] / (1.0 + rise / 0.03))
    # Away from the wall the lines spread, so the clustering at the tail does not reach far.
    even = gaussian_filter1d(
        np.pad(base.real, len(base) // 4, mode="reflect", reflect_type="odd"), len(base) / 35
    )[len(base) // 4 : -(len(base) // 4)]
    spread = (even - base.real)[:, None] * rise / (rise + 1.5)
    return np.asarray((base[:, None] + rise * direction + spread) ** 2 + FOCUS)


def write_su2(path: Path, nodes: NDArray[np.complex128], wake: int) -> None:
    """Write the mesh with its cut closed. The wall's points come first, in contour order."""
    keep = np.ones(nodes.shape, dtype=bool)
    keep[-wake - 1 :, 0] = False
    rank = np.ones(nodes.shape)
    rank[wake : -wake - 1, 0] = 0
    order = np.argsort(rank[keep], kind="stable")
    ids = np.zeros(nodes.shape, dtype=int)
    ids[keep] = np.argsort(order)
    ids[-wake - 1 :, 0] = ids[wake::-1, 0]
    quads = np.stack([ids[:-1, :-1], ids[:-1, 1:], ids[1:, 1:], ids[1:, :-1]], -1).reshape(-1, 4)
    markers = {
        "wall": ids[wake:-wake, 0],
        "far": np.r_[ids[0, :-1], ids[:, -1], ids[-1, -2::-1]],
    }
    lines = ["NDIME= 2", f"NELEM= {len(quads)}"]
    lines += [f"9 {a} {b} {c} {d}" for a, b, c, d in quads.tolist()]
    lines.append(f"NPOIN= {len(order)}")
    lines += [f"{z.real:.15e} {z.imag:.15e}" for z in nodes[keep][order].tolist()]
    lines.append(f"NMARK= {len(markers)}")
    for name, chain in markers.items():
        lines += [f"MARKER_TAG= {name}", f"MARKER_ELEMS= {len(chain) - 1}"]
        lines += [f"3 {a} {b}" for a, b in zip(chain[:-1], chain[1:], strict=True)]
    path.write_text("\n".join(lines) + "\n")
