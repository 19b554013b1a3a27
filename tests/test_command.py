import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from fusion_core import Surface, fuse, io
from fusion_core.cli import main
from tests.shapes import lifting, wing, with_cp

CFD = lifting(wing(30, 12))
CP = CFD.cell_data["Cp"]
ARRAYS = ["Cp_MAP", "Cp_sigma", "Cp_CFD", "Cp_measured", "gap_filled"]
COMMAND = (
    "fuse --cfd cfd.vtp --alpha 2 --area 8 --chord 1 --moment-center 0.25 0 0 --half-model "
    "--method paper -o fused.vtp --report report.json"
)
ROW = np.flatnonzero(np.isclose(CFD.centroids[:, 1], np.sort(CFD.centroids[:, 1])[len(CP) // 3]))[
    ::7
]
BLOCKS = """<VTKFile type="vtkMultiBlockDataSet" version="1.0"><vtkMultiBlockDataSet>
<DataSet index="0" file="cfd.vtp"/></vtkMultiBlockDataSet></VTKFile>"""
TETRAHEDRON = """# vtk DataFile Version 3.0
a volume
ASCII
DATASET UNSTRUCTURED_GRID
POINTS 4 float
0 0 0 1 0 0 0 1 0 0 0 1
CELLS 1 5
4 0 1 2 3
CELL_TYPES 1
10
POINT_DATA 4
SCALARS Cp float
LOOKUP_TABLE default
0 0 0 0
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run the command, with more arguments, in a folder of good and bad files."""
    monkeypatch.chdir(tmp_path)
    surfaces = {
        "cfd": CFD,
        "paint": with_cp(CFD, np.where(np.arange(len(CP)) % 9, 0.9 * CP, np.nan)),
        "unnamed": CFD.with_cell_data({"Mach": CP}),
        "dead": with_cp(CFD, np.full(len(CP), -999)),
        "pascals": with_cp(CFD, 101325 + 2e4 * CP),
        "millimetres": replace(CFD, points=1000 * CFD.points),
        "kilometres": replace(CFD, points=CFD.points / 1000),
        "cloud": Surface.from_points(CFD.centroids, point_data={"Cp": CP}),
    }
    for name, surface in surfaces.items():
        io.write_surface(f"{name}.vtp", surface)
    (x, y, z), cp = CFD.centroids[ROW].T, CP[ROW]
    io.write_table("ratio.csv", {"x": x, "y": y, "z": z, "Cp": 1 + 0.4 * cp})
    io.write_table("inches.csv", {"x": x / 25.4, "y": y / 25.4, "z": z / 25.4, "Cp": cp})
    Path("blocks.vtm").write_text(BLOCKS)
    Path("empty.vtp").touch()
    Path("volume.vtk").write_text(TETRAHEDRON)
    return lambda more="": main(f"{COMMAND} {more}".split())


def files():
    return {path: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize("method", ["paper", "calibrated"])
def test_command_writes_what_the_call_returns(run, method, capsys):
    assert run(f"--psp paint.vtp --load CL=0.47:0.01 --method {method} --html page.html") == 0
    reference = {"area": 8, "chord": 1, "moment_center": (0.25, 0, 0), "half_model": True}
    result = fuse(
        "cfd.vtp", "paint.vtp", alpha=2, load={"CL": (0.47, 0.01)}, method=method, **reference
    )
    written = io.read_surface("fused.vtp")
    assert list(written.cell_data) == ARRAYS
    assert written.centroids == pytest.approx(CFD.centroids, abs=1e-6)
    for name, values in result.to_surface().cell_data.items():
        assert written.cell_data[name] == pytest.approx(values, abs=1e-6)
    report = json.loads(Path("report.json").read_text())
    assert report["loads"]["CL"] == pytest.approx(result.report["loads"]["CL"])
    assert f"{report['loads']['CL']['cfd']:.4f}" in capsys.readouterr().out
    assert "</html>" in Path("page.html").read_text(encoding="utf-8")


def test_negative_numbers_with_exponents_are_values(run):
    assert run("--alpha -1e-1 --moment-center 0.25 0 -2.5E-3") == 0
    reference = json.loads(Path("report.json").read_text())["reference"]
    assert (reference["alpha"], reference["moment_center"][2]) == (-0.1, -0.0025)


def test_a_dead_tap_may_have_a_code_for_its_sigma_too(run):
    (x, y, z), cp, sigma = CFD.centroids[ROW].T, CP[ROW], np.full(len(ROW), 0.01)
    cp[0] = sigma[0] = -999
    io.write_table("taps.csv", {"x": x, "y": y, "z": z, "Cp": cp, "sigma": sigma})
    assert run("--taps taps.csv") == 0
    assert json.loads(Path("report.json").read_text())["taps_set_aside"] == {"1": "dead"}


@pytest.mark.parametrize(
    ("cp", "more"), [(1 + 0 * CP, ""), (1 + 0.1 * CP, "--cfd-array Cp --cfd-freestream 0 1")]
)
def test_cp_may_be_high_everywhere(run, cp, more):
    io.write_surface("high.vtp", with_cp(CFD, cp))
    assert run(f"--cfd high.vtp {more}") == 0
    assert io.read_surface("fused.vtp").cell_data["Cp_CFD"] == pytest.approx(cp)


def test_taps_that_are_a_speck_on_the_nose_take_the_scale(run):
    (x, y, z), cp = CFD.centroids[ROW].T / 1000, CP[ROW]
    io.write_table("taps.csv", {"x": x, "y": y, "z": z, "Cp": cp})
    assert run("--taps taps.csv --scale 1000") == 0
    gaps = io.read_surface("fused.vtp").cell_data["gap_filled"]
    assert np.array_equal(np.flatnonzero(gaps == 0), ROW)


def test_running_loads_table(run):
    assert run("--running-loads span.csv") == 0
    table = np.genfromtxt("span.csv", delimiter=",", names=True)
    assert (np.diff(table["shear"]) < 0).all() and (table["bending_sigma"] > 0).all()


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ("--cfd absent.vtp", "absent.vtp"),
        ("--cfd empty.vtp", "empty.vtp"),
        ("--cfd unnamed.vtp", "no Cp array"),
        ("--cfd-array Cq", "no array 'Cq'"),
        ("--cfd volume.vtk", "volume"),
        ("--cfd cloud.vtp", "only points"),
        ("--cfd pascals.vtp", "pressure and not Cp"),
        ("--psp pascals.vtp", "pressure and not Cp"),
        ("--psp dead.vtp", "no valid"),
        ("--psp millimetres.vtp", "4000"),
        ("--psp kilometres.vtp", "does not lie on"),
        ("--taps inches.csv", "units"),
        ("--taps ratio.csv", "pressure ratio"),
        ("--cfd blocks.vtm -o cfd.vtp", "already an input"),
        ("--load CL=0.5:0", "sigma"),
        ("--load CD=0.03:0.001", "offset"),
        ("--load CY=0:0.01", "lateral"),
        ("--beta 2", "sideslip"),
        ("--area -1", "area"),
        ("--length-scale 0", "length scale"),
        ("-o fused.xyz", ".vtp"),
        ("-o cfd.vtp", "already an input"),
        ("--html report.json", "already"),
        ("-o absent/fused.vtp", "does not exist"),
        ("--html absent/page.html", "does not exist"),
    ],
)
def test_bad_input_gets_one_line_and_changes_no_file(run, more, cause, capfd):
    Path("fused.vtp").write_text("an earlier result")
    before = files()
    assert run(more) == 1
    [line] = capfd.readouterr().err.splitlines()
    assert line.startswith("fusion-core: error: ") and cause in line
    assert files() == before


def test_module_is_the_same_command():
    ran = subprocess.run(
        [sys.executable, "-m", "fusion_core", *COMMAND.split()],
        cwd=Path(__file__).parents[1],
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 1 and "cfd.vtp" in ran.stderr


@pytest.mark.parametrize("method", ["paper", "calibrated"])
def test_real_taps_and_balance_on_the_reference_crm(run, reference, method):
    crm = reference / "crm"
    settings = (
        "--alpha 2.68 --area 7.81852 --moment-center 4.80747 0 0.64521 "
        f"--load CL=0.4851:0.002 --load CM=-0.0620:0.001 --method {method}"
    )
    inputs = [
        "--cfd",
        crm / "su2-euler-m0.85-a2.68.vtu",
        "--taps",
        crm / "ntf-m0.85-a2.68-taps.csv",
    ]
    assert main([*COMMAND.split(), *settings.split(), *map(str, inputs)]) == 0
    loads = json.loads(Path("report.json").read_text())["loads"]
    assert [loads["CL"]["cfd"], loads["CM"]["cfd"]] == pytest.approx([0.6102, -0.1993], abs=5e-4)
    assert [loads["CL"]["map"], loads["CM"]["map"]] == pytest.approx([0.4851, -0.062], abs=2e-3)
    fused = io.read_surface("fused.vtp")
    change = fused.cell_data["Cp_MAP"] - fused.cell_data["Cp_CFD"]
    fuselage = fused.areas * (abs(fused.centroids[:, 1]) < 0.44)

    assert np.average(change**2, weights=fuselage) < 0.1**2


def test_the_page_is_written_with_the_other_files_or_not_at_all(run):
    before = set(Path().iterdir())
    assert run("--html page.html --report missing/report.json") == 1
    assert set(Path().iterdir()) == before
