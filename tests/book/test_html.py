import io
import re
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pytest

from fusion_core import FusionWarning, Surface, Taps, fuse
from fusion_core.cli import main
from fusion_core.html import html_report, viewer
from fusion_core.io import write_surface
from tests.shapes import REFERENCE, contour, lifting, wing, with_cp


def show(browser, folder, page):
    path = folder / "report.html"
    path.write_text(page, encoding="utf-8")
    browser.open(path)


def middle(browser):
    image = plt.imread(io.BytesIO(browser.canvas()))
    return image[len(image) // 2, image.shape[1] // 2]


def press(browser, number):
    button = f".fc-viewer button:nth-child({number})"
    browser.drag(button)
    browser.wait(f"document.querySelector('{button}').ariaPressed == 'true'")


def test_the_report_has_loads_cuts_and_a_view_of_four_fields(browser, fused, tmp_path):
    show(browser, tmp_path, html_report(fused))
    lift = browser.run("[...document.querySelector('tbody tr').cells].map(c => c.textContent)")
    row = fused.report["loads"]["CL"]
    assert lift[:5] == ["CL", *(f"{row[k]:.4f}" for k in ("cfd", "measurement", "map", "measured"))]
    assert browser.run("document.querySelectorAll('.charts svg').length") == 6
    names = browser.run("[...document.querySelectorAll('button')].map(b => b.textContent)")
    assert names == ["CFD", "Measured", "MAP", "Sigma"]
    pictures = set()
    for number in range(1, 5):
        press(browser, number)
        pictures.add(browser.canvas())
    assert len(pictures) == 4
    assert browser.problems() == []
    assert len(browser.seen("Network.requestWillBeSent")) == 1


def test_dragging_turns_the_view_from_one_skin_to_the_other(browser, tmp_path):
    surface = wing(40, 6)
    fields = {"upper": surface.normals[:, 2] > 0, "gap": np.full(len(surface), np.nan)}
    show(browser, tmp_path, viewer.view_surface(surface, fields).html)
    yellow, purple = (np.array(plt.get_cmap("viridis")(end))[:3] for end in (1.0, 0.0))

    def hue(colour):  # the light only scales a colour
        return pytest.approx(colour[:3] / max(colour[:3]), abs=0.05)

    assert yellow / max(yellow) == hue(middle(browser))
    browser.drag("canvas", down=-280)
    assert purple / max(purple) == hue(middle(browser))
    press(browser, 2)
    assert np.ones(3) == hue(middle(browser))


def test_suction_is_at_the_top_of_a_cut(fused):
    ticks = re.findall(
        r'y="([\d.]+)" text-anchor="end">([^<]+)', html_report(fused).split("</svg>")[0]
    )
    down, cp = np.array(ticks, dtype=float).T
    assert (np.diff(down) > 0).all() and (np.diff(cp) > 0).all()
    assert cp[0] < fused.cp_map.min() and cp[-1] > fused.cp_map.max()


def test_names_stay_text(browser, tmp_path):
    names = ["<b>", "</script><i>$body", "=1+1 &amp;"]
    cfd = lifting(wing(20, 4))
    taps = Taps(cfd.centroids[:6], [np.nan] * 3 + [0.0] * 3, names=[*names, "d", "e", "f"])
    cfd = cfd.with_cell_data({"<u>": cfd.cell_data["Cp"]})
    with pytest.warns(FusionWarning):
        result = fuse(cfd, taps=taps, cfd_array="<u>", method="paper", **REFERENCE)
    view = viewer.view(result, measured='"><s>').html
    show(browser, tmp_path, html_report(result, title="</title><em>") + view)
    assert browser.run("document.querySelectorAll('b, i, u, s, em').length") == 0
    text = browser.run("document.body.textContent")
    assert all(name in text for name in [*names, "<u>", '"><s>', "</title><em>"])
    assert browser.problems() == []


def test_an_aerofoil_gets_one_cut_and_no_view():
    aerofoil = Surface.from_contour(contour(40))
    cfd = with_cp(aerofoil, -0.3 * aerofoil.normals[:, 1])
    page = html_report(fuse(cfd, load={"CL": 0.7}, method="paper", **REFERENCE))
    assert page.count("<svg viewBox") == 1 and "<canvas" not in page


def test_stations_that_the_mesh_lacks_are_left_out(fused):
    page = html_report(replace(fused, frame=replace(fused.frame, span=20.0), taps=None))
    assert re.findall(r"(\d+)% of the half span", page) == ["20"]


def test_a_surface_too_large_for_a_browser_keeps_the_rest_of_its_report(fused, monkeypatch):
    monkeypatch.setattr(viewer, "MAX_TRIANGLES", 2 * len(fused.surface) - 1)
    page = html_report(fused)
    assert "No 3-D view" in page and "<canvas" not in page and "<h2>Cuts" in page


def test_mixed_polygons_become_triangles_of_the_same_area():
    points = [[0, 0], [1, 0], [1, 1], [0, 1], [2, 0], [3, 0], [3.5, 1], [3, 2], [2, 2]]
    surface = Surface.from_cells(points, [[0, 1, 2, 3], [1, 4, 2], [4, 5, 6, 7, 8]])
    triangles, cells = viewer.triangulate(surface)
    areas = Surface.from_cells(points, triangles).areas
    assert np.bincount(cells, areas) == pytest.approx(surface.areas)


def test_the_command_writes_the_page_but_never_over_an_input(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_surface("cfd.vtp", lifting(wing(20, 4)))
    given = (tmp_path / "cfd.vtp").read_bytes()
    command = "fuse --cfd cfd.vtp --alpha 0 --area 4 --chord 1 --moment-center 0 0 0 -o out.vtp"
    command += " --load CL=0.5 --method paper --html"
    assert main([*command.split(), "cfd.vtp"]) != 0
    assert (tmp_path / "cfd.vtp").read_bytes() == given
    assert main([*command.split(), "out.html"]) == 0
    assert "<td>0.5000</td>" in (tmp_path / "out.html").read_text(encoding="utf-8")
