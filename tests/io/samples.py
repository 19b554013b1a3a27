"""Small surfaces, and writers of other programs' formats that share no code with the readers."""

import struct

import numpy as np

from fusion_core import Surface


def sheet(ni=4, nj=3, seed=0):
    """A wavy grid of quads whose first index runs fastest, with Cp on its points."""
    rng = np.random.default_rng(seed)
    points = [(i, j, rng.uniform(0, 0.2)) for j in range(nj) for i in range(ni)]
    firsts = [j * ni + i for j in range(nj - 1) for i in range(ni - 1)]
    quads = [(k, k + 1, k + ni + 1, k + ni) for k in firsts]
    return Surface.from_cells(points, quads, point_data={"Cp": rng.uniform(-1, 0, ni * nj)})


def assert_same(found, expected, name="Cp"):
    """The same cells, corner by corner, with the same values."""
    np.testing.assert_array_equal(found.offsets, expected.offsets)
    corners = [surface.points[surface.connectivity] for surface in (found, expected)]
    np.testing.assert_allclose(*corners, rtol=1e-5, atol=1e-6)
    np.testing.assert_allclose(found.cell_values(name), expected.cell_values("Cp"), atol=1e-5)


def fortran(records, encoding):
    """Lists of arrays as "text", or as binary: "<f4" is a stream and "<f4R" has record marks."""
    if encoding == "text":
        arrays = (np.ravel(array).tolist() for record in records for array in record)
        return "\n".join(" ".join(map(repr, array)) for array in arrays).encode()
    content = b""
    for record in records:
        arrays = [np.asarray(array) for array in record]
        kinds = [encoding[:3] if a.dtype.kind == "f" else encoding[0] + "i4" for a in arrays]
        body = b"".join(a.astype(kind).tobytes() for a, kind in zip(arrays, kinds, strict=True))
        mark = struct.pack(encoding[0] + "i", len(body)) * encoding.endswith("R")
        content += mark + body + mark
    return content


def write_ensight(path, surface, *, binary):
    """A Gold case with one part, named wing, whose cells are of one size."""
    cells = surface.connectivity.reshape(len(surface), -1) + 1

    def encode(item):
        if isinstance(item, str):
            return item.encode().ljust(80, b"\0") if binary else f"{item}\n".encode()
        real = np.asarray(item).dtype.kind == "f"
        if binary:
            return np.asarray(item, dtype="<f4" if real else "<i4").tobytes()
        rows = np.reshape(item, (len(item), -1)).tolist()
        return "".join(
            ("%12.5e" if real else "%10d") * len(r) % (*r,) + "\n" for r in rows
        ).encode()

    geometry = ["C Binary"] * binary + ["a wing", "-", "node id off", "element id off", "part", [1]]
    geometry += ["wing", "coordinates", [len(surface.points)], *surface.points.T]
    geometry += ["quad4" if cells.shape[1] == 4 else "tria3", [len(cells)], cells]
    variable = ["Cp", "part", [1], "coordinates", surface.point_data["Cp"]]
    for suffix, items in ((".geo", geometry), (".cp", variable)):
        path.with_suffix(suffix).write_bytes(b"".join(map(encode, items)))
    path.write_text(
        f"FORMAT\ntype: ensight gold\nGEOMETRY\nmodel: {path.stem}.geo\n"
        f"VARIABLE\nscalar per node: Cp {path.stem}.cp\n"
    )
