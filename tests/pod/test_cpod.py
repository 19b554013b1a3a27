import numpy as np
import pytest
from scipy import stats

from fusion_core import InputError, cpod, cpod_bounds
from tests.pod.plain import plain_cpod


def problem(seed, n=120, q=25):
    rng = np.random.default_rng(seed)
    snapshots = rng.standard_normal((n, q)) * 0.75 ** np.arange(q) @ rng.standard_normal((q, q))
    guess = 2 * snapshots[:, 0] + 0.3 * rng.standard_normal(n)
    H = rng.standard_normal((n, 2)) / n
    return snapshots, guess, H, guess @ H + [0.1, -0.05]


def test_equals_a_new_svd_in_each_iteration_whether_or_not_the_rank_falls():
    fell = []
    for seed in range(60):
        snapshots, guess, H, z = problem(seed)
        result = cpod(snapshots, guess, H, z)
        field, costs, ranks = plain_cpod(snapshots, guess, H, z)
        assert result.ranks == ranks
        assert result.converged
        np.testing.assert_allclose(result.field, field, atol=1e-9)
        np.testing.assert_allclose(result.costs, costs, atol=1e-9)
        assert abs(result.field @ H - z).max() < 1e-10
        assert abs(result.loads - z).max() < 1e-10
        fell.append(min(ranks) < ranks[0])
    assert 3 < sum(fell) < 57


def test_area_weights_make_splitting_a_cell_change_nothing():
    snapshots, guess, H, z = problem(1)
    copies = np.random.default_rng(0).integers(1, 5, len(guess))
    cell = np.repeat(np.arange(len(guess)), copies)
    split = snapshots[cell], guess[cell], (H / copies[:, None])[cell], z
    whole = cpod(snapshots, guess, H, z).field[cell]
    np.testing.assert_allclose(cpod(*split, weights=1 / copies[cell]).field, whole, atol=1e-9)
    assert abs(cpod(*split).field - whole).max() > 0.01


@pytest.mark.parametrize("seed", range(6))
def test_bounds_are_students_interval_over_plain_runs(seed):
    snapshots, measured, H, z = problem(seed)
    cfd = snapshots[:, 3]
    bounds = cpod_bounds(snapshots, cfd, measured, H, z, draws=12)
    runs = [plain_cpod(snapshots, t * measured + (1 - t) * cfd, H, z)[0] for t in bounds.thetas]
    expected = stats.t.interval(0.9, 11, np.mean(runs, axis=0), stats.sem(runs))
    np.testing.assert_allclose(bounds.band(0.9), expected, atol=1e-8)


def test_repeated_snapshots_add_no_modes():
    snapshots, guess, H, z = problem(0, q=4)
    result = cpod(np.tile(snapshots, 3), guess, H, z, energy=1)
    assert set(result.ranks) == {4}
    assert abs(result.field @ H - z).max() < 1e-10


def test_loads_out_of_reach_are_refused():
    snapshots, guess, H, z = problem(0, q=5)
    blind = H - snapshots @ np.linalg.lstsq(snapshots, H, rcond=None)[0]
    for fields, operator in [
        (snapshots[:, :1], H),
        (snapshots, blind),
        (snapshots, np.column_stack([H[:, 0], blind[:, 1]])),
        (snapshots, H[:, [0, 0]]),
    ]:
        with pytest.raises(InputError, match="cannot reach the loads"):
            cpod(fields, guess, operator, z)


def test_bad_arrays_are_named():
    snapshots, guess, H, z = problem(0)
    for arguments, cause in [
        ((snapshots.T, guess, H, z), "guess must have the shape"),
        ((snapshots, guess, H.T, z), "operator H must have the shape"),
        ((snapshots, guess, H, z[:1]), "loads z must have the shape"),
        ((snapshots * np.nan, guess, H, z), "must be finite"),
        ((snapshots * 0, guess, H, z), "no modes"),
        ((np.ones((3, 2001)), guess, H, z), "2,001 snapshots"),
    ]:
        with pytest.raises(InputError, match=cause):
            cpod(*arguments)
