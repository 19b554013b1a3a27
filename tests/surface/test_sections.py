import numpy as np
import pytest

from fusion_core import Frame, InputError, Surface
from fusion_core.io.zones import grid_cells, join
from fusion_core.surface.sections import cut

FRAME = Frame(alpha=0, area=4, chord=1, moment_center=(0, 0, 0))
ANGLE = np.linspace(0, 2 * np.pi, 81)


def lofted(y, nose, chord, thickness, height=0.0):
    """Elliptic sections, with the leading edge and chord given at each y."""
    y, nose, chord = (a[:, None] for a in np.broadcast_arrays(y, nose, chord))
    x, z = nose + chord * (1 + np.cos(ANGLE)) / 2, height + chord * thickness * np.sin(ANGLE) / 2
    points = np.stack(np.broadcast_arrays(x, y, z), axis=-1).reshape(-1, 3)
    return Surface.from_cells(points, grid_cells([len(ANGLE), len(y)]))


def wing(side=1):
    y = np.linspace(0, 4, 21)
    return lofted(side * y, 0.5 * y, 1.5 - 0.25 * y, 0.1)


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("eta", [0, 0.33, 0.5, 1])
def test_a_cut_runs_from_the_upper_trailing_edge_round_the_nose(side, eta):
    section = cut(wing(side), FRAME, eta)
    assert section.chord == pytest.approx(1.5 - eta, abs=1e-4)
    np.testing.assert_allclose(section.leading_edge, [2 * eta, 4 * eta * side, 0], atol=1e-4)
    assert section.upper.tolist() == [True] * 40 + [False] * 40
    assert ((section.points[:, 2] > 0) == section.upper).all()
    assert (np.diff(section.xc[:40]) < 0).all() and (np.diff(section.xc[40:]) > 0).all()
    assert section.lengths.sum() == pytest.approx(2.032 * section.chord, rel=1e-3)


@pytest.mark.parametrize(
    ("nose", "chord", "height"), [(-2, 6, -0.8), (5, 0.6, 0.3), (0, 1.3, -0.4)]
)
def test_the_wing_is_told_from_a_pod_a_tail_and_a_nacelle(nose, chord, height):
    other = lofted(np.linspace(0.8, 1.6, 4), nose, chord, 0.1, height)
    assert cut(join([other, wing()]), FRAME, 0.3).cells.min() >= len(other)


def test_an_aerofoil_in_any_order_is_its_own_cut():
    points = np.column_stack([np.cos(ANGLE), 0.1 * np.sin(ANGLE)])
    order = np.random.default_rng(0).permutation(80)
    section = cut(Surface.from_cells(points, np.column_stack([order + 1, order])), FRAME)
    assert order[section.cells].tolist() == list(range(80))
    placed = section.at(np.array([0.5, 0.5]), np.array([True, False]))
    np.testing.assert_allclose(placed, [[0, 0.1, 0], [0, -0.1, 0]], atol=1e-9)


def test_there_is_no_section_beyond_the_tip():
    with pytest.raises(InputError, match="no section at 1.2"):
        cut(wing(), FRAME, 1.2)
