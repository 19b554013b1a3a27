import numpy as np
import pytest
from scipy.spatial.distance import pdist

from data import rae2822
from data.rae2822.designs import HIGH, LOW, SETS
from data.rae2822.flows import flows, runs
from data.rae2822.solver import DRIFT
from fusion_core import InputError, integrate_loads


def shock(points, cp, mach):
    """The x/c at which the upper side's Cp last rises through its sonic value."""
    sonic = (((2 + 0.4 * mach**2) / 2.4) ** 3.5 - 1) / (0.7 * mach**2)
    ahead = np.argmax(cp < sonic)
    return np.interp(sonic, cp[[ahead, ahead - 1]], points[[ahead, ahead - 1], 0])


@pytest.mark.parametrize("name", SETS)
def test_surface_cp_gives_the_solvers_pressure_loads(name):
    for flow in flows(name).values():
        loads = integrate_loads(flow.surface, rae2822.frame(flow.alpha))
        expected = [flow.CL_pressure, flow.CD_pressure, flow.CM_pressure]
        assert [loads["CL"], loads["CD"], loads["CM"]] == pytest.approx(expected, abs=0.001)


@pytest.mark.parametrize("name", SETS)
def test_stored_runs_are_converged_and_are_those_the_scripts_define(name):
    stored, design = flows(name), SETS[name]()
    assert list(stored) == [run.name for run in design]
    for run, flow in zip(design, stored.values(), strict=True):
        assert (flow.mach, flow.reynolds, flow.alpha) == (run.mach, run.reynolds, run.alpha)
        assert np.allclose(flow.xy, run.wall()[:-1], rtol=0, atol=1e-9)
        assert flow.drift <= DRIFT
        assert flow.residual < -6.5
        assert flow.y_plus < 2


def test_agard_9_agrees_with_the_tunnel_on_every_grid():
    taps, case = rae2822.taps(7), rae2822.cases()[7]
    measured = shock(taps.points, taps.cp, case.mach)
    for flow in rae2822.grids():
        assert flow.alpha == case.alpha_corrected
        assert abs(flow.CL - case.CN) < 0.04
        assert abs(shock(flow.xy, flow.cp, flow.mach) - measured) < 0.04


@pytest.mark.parametrize("load", ["CL", "CD", "CM"])
def test_loads_settle_as_the_grid_is_refined(load):
    first, second = np.diff([getattr(flow, load) for flow in rae2822.grids()])
    assert 0 < second / first < 1 / 1.5  # better than first order


@pytest.mark.parametrize("size", [20, 40, 80])
def test_hypercubes_are_latin_and_well_spread(size):
    table = rae2822.hypercube(size)
    conditions = np.column_stack([table["mach"], table["reynolds"], table["alpha"]])
    unit = (conditions - LOW) / (HIGH - LOW)
    assert (np.arange(size) == np.sort((unit * size).astype(int), axis=0).T).all()
    shuffled = [np.random.default_rng(seed).permuted(unit, axis=0) for seed in range(100)]
    assert pdist(unit).min() > max(pdist(points).min() for points in shuffled)


def test_the_shape_set_is_large_enough_for_ridges():
    table = rae2822.shapes()
    assert len(table["cp"]) == len(table["bumps"]) >= 300
    assert np.linalg.matrix_rank(table["xy"][:, :, 1] - table["xy"][0, :, 1]) >= 25


def test_what_is_not_stored_is_refused():
    with pytest.raises(InputError, match="no corrected angle"):
        rae2822.cfd(3, corrected=True)
    with pytest.raises(InputError, match="1 to 11"):
        rae2822.cfd(0)
    with pytest.raises(InputError, match="choose from .*study"):
        runs("hypercube-30")
