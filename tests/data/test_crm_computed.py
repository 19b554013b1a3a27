from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pytest

from data import crm
from data.crm.comparison import plot_comparison
from data.crm.geometry import deform
from data.crm.sampling import onto_wing
from fusion_core import Frame, InputError, integrate_loads


def loads(surface, alpha):
    values = integrate_loads(surface, Frame(alpha=alpha, **crm.REFERENCE))
    return np.array([values["CL"], values["CM"]])


def load_error(run):
    """H'Cp less the solver's loads, on the shape and at the angle that the solver had."""
    surface = {"cfd": crm.cfd, "truth": crm.truth}[run["role"]](run["mach"], run["alpha"])
    bent = replace(surface, points=deform(surface.points, run["tip_rise"], run["tip_twist"]))
    return loads(bent, run["alpha"] + run["alpha_shift"]) - [run["CL"], run["CM"]]


@pytest.mark.parametrize("run", crm.runs(), ids=lambda run: run["name"])
def test_run_converged_and_integrates_to_the_solvers_loads(run):
    assert run["residual"] <= -3
    assert run["load_drift"] < 2e-4
    assert np.abs(load_error(run)).max() < 1e-3


def test_runs_cover_the_paper_and_the_tunnel():
    assert len(crm.PAPER_CONDITIONS) == 21
    assert set(crm.PAPER_CONDITIONS) <= set(crm.conditions())
    assert len(crm.truth_conditions()) == 8
    for number, (mach, alpha) in crm.tunnel_points().items():
        excess = loads(crm.cfd_between(mach, alpha), alpha)[0] - crm.tunnel(number).balance["CL"][0]
        assert 0 < excess < 0.4


def test_surface_is_fine_and_its_parts_are_marked():
    surface = crm.cfd(0.85, 2)
    wing = surface.cell_data["part"] == 0
    assert len(surface) > 30_000
    assert surface.centroids[wing, 1].min() > 100
    assert surface.centroids[~wing, 1].max() < 125


def test_blend_between_angles():
    low, high, blend = (crm.cfd_between(0.85, a).cell_data["Cp"] for a in (3, 4, 3.25))
    assert np.array_equal(low, crm.cfd(0.85, 3).cell_data["Cp"])
    assert blend == pytest.approx(0.75 * low + 0.25 * high)


@pytest.mark.parametrize("load", [crm.cfd, crm.truth, crm.cfd_between])
def test_missing_condition_is_refused(load):
    with pytest.raises(InputError, match="Mach 0.5"):
        load(0.5, 2)


def shock(surface):
    """The x/c of the steepest rise in pressure on the upper skin at 60% of the semispan."""
    xc = np.linspace(0.2, 0.95, 151)
    cp = onto_wing(0.6, xc, "upper") @ surface.point_data["Cp"]
    return xc[np.diff(cp).argmax()]


@pytest.mark.parametrize("condition", [c for c in crm.truth_conditions() if c[0] > 0.8])
def test_the_truths_shock_stands_elsewhere(condition):
    assert abs(shock(crm.cfd(*condition)) - shock(crm.truth(*condition))) > 0.02


@pytest.mark.parametrize("cells", [39_913, 100_000])
def test_refining_keeps_the_surface_whole_and_the_loads(cells):
    surface = crm.cfd(0.85, 2)
    fine = crm.refine(surface, cells)
    assert len(fine) == cells
    assert loads(fine, 2) == pytest.approx(loads(surface, 2), abs=1e-4)
    for part in (0, 1):
        area = surface.areas[surface.cell_data["part"] == part].sum()
        assert fine.areas[fine.cell_data["part"] == part].sum() == pytest.approx(area)
    triangles = fine.connectivity.reshape(-1, 3)
    a, b = triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()
    free = ~np.isin(a * cells + b, b * cells + a)
    assert np.abs(fine.points[a[free], 1]).max() < 1e-6


def test_refining_cannot_remove_cells():
    with pytest.raises(InputError, match="already"):
        crm.refine(crm.cfd(0.85, 2), 8688)


def test_coarse_mesh_keeps_the_loads():
    surface = crm.cfd(0.85, 2)
    coarse = crm.coarsen(surface)
    assert len(coarse) == 8688
    assert loads(coarse, 2) == pytest.approx(loads(surface, 2), abs=0.005)


@pytest.mark.parametrize("sources", [3, 4])
def test_comparison_labels_each_source(sources, monkeypatch, request):
    if sources == 4:
        request.getfixturevalue("reference")
    else:
        monkeypatch.delenv("FUSION_CORE_DATA", raising=False)
    figure = plot_comparison()
    labels = [text.get_text() for text in figure.legends[0].get_texts()]
    assert [label.endswith(("(measured)", "(computed)")) for label in labels] == [True] * sources
    assert [axis.yaxis_inverted() for axis in figure.axes] == [True] * 9
    plt.close(figure)
