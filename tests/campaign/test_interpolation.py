import numpy as np
import pytest
from scipy.interpolate import LinearNDInterpolator
from scipy.spatial import ConvexHull

from fusion_core import InputError
from fusion_core.campaign.interpolation import interpolation_weights


def conditions(*pairs):
    return [{"mach": mach, "alpha": alpha} for mach, alpha in pairs]


def test_equals_delaunay_interpolation_and_refuses_where_it_has_no_value():
    rng = np.random.default_rng(0)
    points, wanted = rng.uniform(0, 4, (15, 2)), rng.uniform(-0.5, 4.5, (30, 2))
    sides = ConvexHull(points).equations
    beyond = (wanted @ sides[:, :2].T + sides[:, 2]).max(axis=1)
    wanted = wanted[abs(beyond) > 0.15]  # at the very edge, scatter is forgiven
    expected = LinearNDInterpolator(points, np.eye(15))(wanted)
    known = conditions(*points * [0.02, 1])
    assert 5 < np.isnan(expected[:, 0]).sum() < 25
    for condition, weights in zip(conditions(*wanted * [0.02, 1]), expected, strict=True):
        if np.isnan(weights[0]):
            with pytest.raises(InputError, match="extrapolated"):
                interpolation_weights(known, condition)
        else:
            np.testing.assert_allclose(interpolation_weights(known, condition), weights, atol=1e-8)


def test_scatter_in_mach_does_not_pull_in_far_angles():
    known = conditions((0.8503, 0), (0.8499, 1), (0.85, 2), (0.8504, 4))
    weights = interpolation_weights(known, {"mach": 0.8503, "alpha": 1.25})
    np.testing.assert_allclose(weights, [0, 0.75, 0.25, 0], atol=1e-9)


def test_reynolds_number_counts_by_its_logarithm_if_the_cfd_has_one():
    known = [{"alpha": 1, "reynolds": 1e6}, {"alpha": 1, "reynolds": 16e6}]
    weights = interpolation_weights(known, {"alpha": 1, "reynolds": 2e6})
    np.testing.assert_allclose(weights, [0.75, 0.25], atol=1e-9)
    with pytest.raises(InputError, match="reynolds 3e"):
        interpolation_weights(known, {"alpha": 1, "reynolds": 3e7})
    assert interpolation_weights([{"alpha": 1}], {"alpha": 1, "reynolds": 3e7}) == 1


def test_a_missing_mach_number_is_not_guessed():
    with pytest.raises(InputError, match="several Mach numbers"):
        interpolation_weights(conditions((0.7, 0), (0.85, 2)), {"alpha": 1})
