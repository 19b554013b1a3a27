"""A swept wing with an analytic Cp whose shock can be put anywhere. All of it is simulated."""

import numpy as np

from fusion_core import Taps
from tests import shapes

SWEEP = 0.5
FRAME = {"alpha": 2.0, "area": 4.0, "chord": 1.0, "moment_center": (1.25, 0.0, 0.0)}


def mesh(around=120, along=24):
    return shapes.wing(around, along, sweep=SWEEP)


def chord_fraction(points):
    return points[:, 0] - SWEEP * points[:, 1]


def flow(points, shock=0.6, lift=1.0):
    x = chord_fraction(points).clip(0, 1)
    nose = np.exp(-x / 0.015)
    ahead = (1 - np.tanh((x - shock) / 0.02)) / 2
    upper = -lift * (0.55 * ahead + 0.45 * (1 - x)) * (1 - 0.03 * points[:, 1] ** 2) + 0.1 * x
    lower = -0.3 * np.sin(np.pi * x) + 0.25 * lift * x
    return nose + (1 - nose) * np.where(points[:, 2] > 0, upper, lower)


def cfd(surface=None, **state):
    surface = surface or mesh()
    return shapes.with_cp(surface, flow(surface.centroids, **state))


def paint(rng, *, gain=0.93, offset=0.02, noise=0.02, surface=None, **state):
    surface = surface or mesh(150, 30)
    x, y, _ = surface.centroids.T
    bias = 0.02 * np.sin(x + y + rng.uniform(0, 6))
    cp = gain * flow(surface.centroids, **state) + offset + bias
    return shapes.with_cp(surface, rng.normal(cp, noise))


def taps(rng, rows=(0.6, 1.6, 2.6, 3.5), count=40, **state):
    x, z = shapes.contour(2 * count)[1::2].T
    points = np.vstack([np.column_stack([x + SWEEP * y, 0 * x + y, z]) for y in rows])
    names = [f"{row}{k}" for row in "ABCDEFGH"[: len(rows)] for k in range(count)]
    return Taps(points, rng.normal(flow(points, **state), 0.004), names=names)


def rms(surface, values):
    return np.sqrt(np.average(values**2, weights=surface.areas))
