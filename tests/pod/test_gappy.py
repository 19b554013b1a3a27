import numpy as np
import pytest

from fusion_core import InputError, gappy_pod


@pytest.fixture
def family():
    """Snapshots of rank 4 about their mean, one more field of the family, and a load operator."""
    rng = np.random.default_rng(0)
    fields = 1 + rng.standard_normal((60, 4)) @ rng.standard_normal((4, 31))
    return fields[:, 1:], fields[:, 0], rng.standard_normal((60, 2)) / 60


def test_plain_recovers_a_field_in_the_span(family):
    snapshots, truth, _ = family
    cells = np.arange(0, 60, 7)
    fit = gappy_pod(snapshots, cells, truth[cells], ridge=0)
    np.testing.assert_allclose(fit.field, truth, atol=1e-10)


def test_regularised_with_loads_equals_gaussian_conditioning(family):
    snapshots, truth, H = family
    where, readings, z = np.eye(60)[::20], truth[::20] + 0.1, truth @ H
    fit = gappy_pod(snapshots, where, readings, H, z, ridge=0.04)
    S, mean, seen = np.cov(snapshots, bias=True), snapshots.mean(axis=1), np.vstack([where, H.T])
    gain = S @ seen.T @ np.linalg.inv(seen @ S @ seen.T + np.diag([0.04] * 3 + [0] * 2))
    np.testing.assert_allclose(fit.field, mean + gain @ (np.r_[readings, z] - seen @ mean), 1e-8)
    np.testing.assert_allclose(fit.root @ fit.root.T, S - gain @ seen @ S, atol=1e-9)
    assert abs(fit.field @ H - z).max() < 1e-10


def test_plain_with_loads_solves_the_kkt_system(family):
    snapshots, truth, H = family
    cells, z = np.arange(0, 60, 3), truth @ H + 0.05
    fit = gappy_pod(snapshots, cells, truth[cells], H, z, ridge=0)
    mean = snapshots.mean(axis=1)
    modes = np.linalg.svd(snapshots - mean[:, None])[0][:, :4]
    A, C = modes[cells], H.T @ modes
    kkt = np.block([[A.T @ A, C.T], [C, np.zeros((2, 2))]])
    a = np.linalg.solve(kkt, np.r_[A.T @ (truth - mean)[cells], z - mean @ H])[:4]
    np.testing.assert_allclose(fit.field, mean + modes @ a, atol=1e-9)


def test_noisier_readings_get_a_larger_ridge(family):
    snapshots, truth, _ = family
    noise = np.random.default_rng(1).standard_normal(10)
    quiet, noisy = (
        gappy_pod(snapshots, np.arange(10), truth[:10] + size * noise).ridge for size in (0, 1)
    )
    assert noisy > 100 * quiet


def test_bad_input_is_named(family):
    snapshots, truth, H = family
    with pytest.raises(InputError, match="cell numbers below 60"):
        gappy_pod(snapshots, [0, 60], truth[:2])
    with pytest.raises(InputError, match="cannot reach the loads"):
        gappy_pod(snapshots[:, :2], np.arange(9), truth[:9], H, truth @ H)
