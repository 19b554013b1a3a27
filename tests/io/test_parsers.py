"""The formats that the package parses itself, in every layout."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fusion_core import InputError, Surface, io
from fusion_core.io.zones import join
from tests.io.samples import assert_same, fortran, sheet

shapes = st.lists(st.tuples(st.integers(2, 6), st.integers(2, 5)), min_size=1, max_size=3)
encodings = st.sampled_from(["text", "<f4", ">f8", "<f4R", ">f4R", "<f8R"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("parsers")


def read_text(folder, text, zones=None):
    (folder / "zones.dat").write_text(text)
    return io.read_surface(folder / "zones.dat", zones)


@given(
    shapes,
    st.sampled_from(["POINT", "BLOCK", "CENTRED"]),
    st.booleans(),
    st.sampled_from([" ", ", ", "\n", "\t", "\r\n"]),
    st.sampled_from([str.upper, str.lower]),
)
def test_tecplot_layouts(folder, shapes, packing, ordered, gap, case):
    blocks = [sheet(*shape, seed) for seed, shape in enumerate(shapes)]
    text = 'TITLE = "zone 1"\nVARIABLES = "x"\n"y" "z", "Cp"\n# a comment\n'
    for (ni, nj), block in zip(shapes, blocks, strict=True):
        size = f"I={ni}, J={nj}" if ordered else f"N={ni * nj} E={len(block)} ET=QUADRILATERAL"
        columns = [*block.points.T, block.point_data["Cp"]]
        if packing == "CENTRED":
            columns[3], size = block.cell_values("Cp"), size + "\nVARLOCATION=([4]=CELLCENTERED)"
        values = np.transpose(columns).ravel() if packing == "POINT" else np.concatenate(columns)
        numbers = values.tolist() + ([] if ordered else (block.connectivity + 1).tolist())
        text += f'ZONE T="a, b" {size} DATAPACKING={packing.replace("CENTRED", "BLOCK")}\n'
        text += f'AUXDATA I="9"\n{gap.join(map(repr, numbers))}\n'
    assert_same(read_text(folder, case(text)), join(blocks), case("Cp"))


SHARED = """VARIABLES = X, Y, Cp, unused
ZONE T="left", N=3, E=1, ZONETYPE=FETRIANGLE, DATAPACKING=BLOCK, PASSIVEVARLIST=[4] {}
0 1.0D0 0  2*0 1  3*-0.5
1 2 3
TEXT X=5, Y=5, T="a label"
ZONE T="right", N=3, E=1, ZONETYPE=FETRIANGLE, DATAPACKING=BLOCK, PASSIVEVARLIST=[4] {}
VARSHARELIST=([2]=1), CONNECTIVITYSHAREZONE=1
5 7 5  3*0.25
"""


def test_tecplot_shares_and_repeats(folder):
    assert read_text(folder, SHARED.format("", "")).areas.tolist() == [0.5, 1]
    assert read_text(folder, SHARED.format("", ""), ["R*"]).cell_values("Cp").tolist() == [0.25]
    with pytest.raises(InputError, match="the zones are 'left', 'right'"):
        read_text(folder, SHARED.format("", ""), ["tail"])


def test_tecplot_times_are_not_added_up(folder):
    text = SHARED.format("STRANDID=1 SOLUTIONTIME=0", "STRANDID=1 SOLUTIONTIME=1")
    with pytest.raises(InputError, match="several times"):
        read_text(folder, text)
    assert len(read_text(folder, text, ["2"])) == 1


def test_tecplot_polygons_with_a_shared_face(folder):
    text = """VARIABLES = X Y
    ZONE ZONETYPE=FEPOLYGON, NODES=5, FACES=6, ELEMENTS=2, DATAPACKING=BLOCK
    0 1 1 0 2   0 0 1 1 0.5
    1 2  2 3  3 4  4 1  2 5  5 3
    1 1 1 1 2 2   0 2 0 0 0 0
    """
    assert read_text(folder, text).areas.tolist() == [1, 0.5]


@given(shapes, encodings, st.booleans(), st.booleans())
def test_plot3d_layouts(folder, shapes, encoding, blanked, counted):
    blocks = [sheet(*shape, seed) for seed, shape in enumerate(shapes)]
    count = [[[len(blocks)]]] * (counted or len(blocks) > 1)
    grid = [[b.points.T, *[np.ones(len(b.points), int)] * blanked] for b in blocks]
    values = [[b.points[:, 0], b.point_data["Cp"]] for b in blocks]
    for name, extra, body in (("wall.xyz", (1,), grid), ("wall.f", (1, 2), values)):
        sizes = [[shape + extra for shape in shapes]]
        (folder / name).write_bytes(fortran([*count, sizes, *body], encoding))
    (folder / "wall.nam").write_text("Mach\nCp\n")
    for name in ("wall.xyz", "wall.f"):
        assert_same(io.read_surface(folder / name), join(blocks))


def test_plot3d_leaves_blanked_cells_out(tmp_path):
    records = [[[1]], [[4, 3, 1]], [sheet().points.T, [0] + [1] * 11]]
    (tmp_path / "wall.x").write_bytes(fortran(records, "text"))
    np.testing.assert_allclose(io.read_surface(tmp_path / "wall.x").areas, sheet().areas[1:])


@given(st.integers(3, 6), st.integers(1, 13), encodings)
def test_triq_layouts(folder, size, states, encoding):
    grid = sheet(size, size)
    cells, cp = grid.connectivity.reshape(-1, 4)[:, :3], grid.point_data["Cp"]
    component = np.where(np.arange(len(cells)) < 3, 7, 2)
    arrays = [len(cp), len(cells), states], grid.points, cells + 1, component
    records = [[array] for array in (*arrays, cp[:, None] + np.arange(states))]
    (folder / "wall.triq").write_bytes(fortran(records, encoding))
    for zones, chosen in ((None, cells), (["7"], cells[:3])):
        expected = Surface.from_cells(grid.points, chosen, point_data={"Cp": cp})
        assert_same(io.read_surface(folder / "wall.triq", zones), expected)


@given(st.sampled_from([".dat", ".xyz", ".triq", ".csv"]), st.data())
def test_a_changed_byte_gives_a_surface_or_a_message(folder, suffix, data):
    content = {
        ".dat": SHARED.format("", "").encode(),
        ".xyz": fortran([[[1]], [[4, 3, 1]], [sheet().points.T]], "<f4R"),
        ".triq": b"3 1 1\n0 0 0\n1 0 0\n0 1 0\n1 2 3\n1\n0.1 0.2 0.3\n",
        ".csv": b"x,y,z,Cp\n0,0,0,-1\n1,0,0,0.5\n",
    }[suffix]
    at, byte = (
        data.draw(st.integers(0, len(content) - 1)),
        data.draw(st.sampled_from(b'09-*"\n\xff')),
    )
    path = folder / f"changed{suffix}"
    path.write_bytes(content[:at] + bytes([byte]) + content[at + 1 :])
    try:
        assert 0 < len(io.read_surface(path)) < 10
    except InputError as error:
        assert path.name in str(error)
