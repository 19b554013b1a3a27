from dataclasses import replace

import numpy as np
import pytest

from fusion_core import InputError, Surface, integrate_loads, load_operator
from tests.shapes import frame, lifting, sphere, wing

BALL = 4 * np.pi / 3


def loads(surface, cp, **settings):
    return integrate_loads(surface, frame(**settings), cp)


@pytest.mark.parametrize("triangles", [False, True])
def test_constant_cp_gives_no_load_on_a_closed_body_with_warped_cells(triangles):
    ball = sphere(8, triangles=triangles)
    lumpy = replace(ball, points=ball.points * [3, 1, 0.5] + 0.1 * np.sin(5 * ball.points[:, ::-1]))
    found = loads(lumpy, np.ones(len(ball)), alpha=7, span=2, moment_center=(1, 2, 3))
    assert list(found.values()) == pytest.approx([0] * 8, abs=1e-12)


@pytest.mark.parametrize("triangles", [False, True])
def test_loads_converge_at_second_order_on_a_sphere(triangles):
    """Cp = -g.r pushes with g times the volume, through the centre."""

    def errors(n):
        ball = sphere(n, triangles=triangles)
        found = loads(ball, -ball.centroids @ [1, 2, 3], span=4, chord=2, moment_center=(1, 1, 1))
        exact = {"CA": 1, "CY": 2, "CN": 3, "CM": 1, "CROLL": 1 / 4, "CYAW": 1 / 4}
        return np.array([found[name] - BALL * value for name, value in exact.items()])

    assert np.log2(errors(16) / errors(32)) == pytest.approx(2, abs=0.05)


def test_lift_converges_at_second_order_on_a_spinning_cylinder():
    def error(n):
        angle = np.linspace(0, 2 * np.pi, n, endpoint=False)
        cp = 1 - (2 * np.sin(angle) + 0.3) ** 2
        circle = Surface.from_contour(np.c_[np.cos(angle), np.sin(angle)], point_data={"Cp": cp})
        return loads(circle, None)["CL"] - 4 * np.pi * 0.3

    assert np.log2(error(40) / error(80)) == pytest.approx(2, abs=0.02)


def test_signs():
    """A ball aft and to starboard of the moment centre, pushed up or aft."""
    ball = sphere(8)
    settings = {"span": 1, "moment_center": (-1, -1, 0), "alpha": 30}
    up, aft = (loads(ball, -ball.centroids[:, axis], **settings) for axis in (2, 0))
    assert up["CN"] > 0 and up["CM"] < 0 and up["CROLL"] < 0
    assert aft["CA"] > 0 and aft["CYAW"] > 0
    assert [up["CL"], up["CD"]] == pytest.approx(up["CN"] * np.array([3**0.5, 1]) / 2)
    assert [aft["CL"], aft["CD"]] == pytest.approx(aft["CA"] * np.array([-1, 3**0.5]) / 2)


def test_stability_axes_do_not_turn_with_sideslip():
    surface = lifting(wing())
    assert loads(surface, None, alpha=4, beta=9) == loads(surface, None, alpha=4)


def test_y_up_and_other_units_give_the_same_loads():
    surface = lifting(wing(sweep=0.4))
    turned = replace(surface, points=25.4 * surface.points[:, [0, 2, 1]] * [1, 1, -1])
    scaled = {"area": 25.4**2, "chord": 25.4, "span": 8 * 25.4, "up": "y"}
    assert loads(turned, None, alpha=3, moment_center=(25.4, 50.8, -76.2), **scaled) == (
        pytest.approx(loads(surface, None, alpha=3, span=8, moment_center=(1, 3, 2)))
    )


def test_half_model_gives_the_whole_models_loads():
    whole = loads(lifting(wing(along=40, span=(-4, 4))), None, alpha=3)
    half = loads(lifting(wing()), None, alpha=3, half_model=True)
    assert half == pytest.approx({name: whole[name] for name in ("CL", "CD", "CN", "CA", "CM")})


@pytest.mark.parametrize(
    ("settings", "name", "cause"),
    [
        ({"area": 0}, "CL", "area must be a positive"),
        ({"chord": np.nan}, "CL", "chord must be a positive"),
        ({"span": -1}, "CL", "span must be a positive"),
        ({"alpha": np.inf}, "CL", "finite"),
        ({"moment_center": (0, 0)}, "CL", "three"),
        ({"up": "x"}, "CL", "up axis"),
        ({"half_model": True, "beta": 2}, "CL", "sideslip"),
        ({"half_model": True}, "CY", "no lateral load"),
        ({}, "CROLL", "give the span"),
        ({}, "CZ", "not a load"),
    ],
)
def test_bad_reference_is_refused(settings, name, cause):
    with pytest.raises(InputError, match=cause):
        load_operator(wing(8, 2), frame(**settings), [name])
