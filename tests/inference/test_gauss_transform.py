import numpy as np
import pytest
from scipy.spatial.distance import cdist

from fusion_core.inference import gauss_transform as module
from fusion_core.inference.gauss_transform import gauss_transform
from tests.shapes import contour, wing

RNG = np.random.default_rng(0)
CLOUDS = {
    "wing": wing(100, 30, sweep=0.5).centroids,
    "section": np.pad(contour(1500), ((0, 0), (0, 1))),
    "far from the origin": 1e6 + RNG.random((2000, 3)),
    "clumps": np.repeat(RNG.random((4, 3)), 500, axis=0) + 1e-4 * RNG.normal(size=(2000, 3)),
    "one point": np.ones((1, 3)),
}


def dense(points, weights, length):
    return np.exp(-cdist(points, points, "sqeuclidean") / (2 * length**2)) @ weights


@pytest.mark.parametrize("length", [1e-9, 1e-4, 0.003, 0.03, 0.1, 1, 1e3])
@pytest.mark.parametrize("cloud", CLOUDS)
def test_sum_matches_the_dense_one(cloud, length):
    points = CLOUDS[cloud]
    weights = np.random.default_rng(1).normal(size=(len(points), 3)) * [1, 1e-30, 0]
    exact = dense(points, weights, length)
    error = abs(gauss_transform(points, weights, length) - exact)
    assert (error.max(axis=0) <= 2e-5 * abs(exact).max(axis=0)).all()


@pytest.mark.parametrize("length", [0.05, 0.3])
@pytest.mark.parametrize("box_cost", [0, np.inf])
def test_each_route_alone_and_a_column_at_a_time(box_cost, length, monkeypatch):
    monkeypatch.setattr(module, "BOX_COST", box_cost)
    monkeypatch.setattr(module, "NODAL_VALUES", 1)
    points = CLOUDS["wing"]
    exact = dense(points, np.sin(9 * points), length)
    found = gauss_transform(points, np.sin(9 * points), length)
    assert found == pytest.approx(exact, abs=2e-5 * abs(exact).max())
