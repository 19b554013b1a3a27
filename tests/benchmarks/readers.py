"""Each reader against VTK's own on the same file: python -m tests.benchmarks.readers"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from data import crm
from fusion_core import Surface, io
from fusion_core.io.datasets import vtk
from tests.benchmarks.common import CFD_CELLS, machine, timed
from tests.io.samples import fortran, write_ensight

SIDE = 773  # of a structured grid with about as many cells


def run(module, kind, settings, path):
    """A VTK reader or writer, given the calls that set it up."""
    algorithm = getattr(vtk(module), kind)()
    named = {"SetCaseFileName" if path.suffix == ".case" else "SetFileName": [str(path)]}
    for name, arguments in (named | settings).items():
        getattr(algorithm, name)(*arguments)
    algorithm.Update()
    return algorithm


def files(folder):
    """Yield a label, a file, and the VTK reader of that file."""
    fine = crm.refine(crm.cfd(0.85, 2.0), CFD_CELLS)
    surface = Surface(fine.points, fine.connectivity, fine.offsets, {"Cp": fine.point_data["Cp"]})
    polydata = "vtkIOXML", "vtkXMLPolyDataReader", {}
    for label, name, peer in [
        ("XML polydata", "a.vtp", polydata),
        ("XML polydata, compressed", "z.vtp", polydata),
        ("XML unstructured", "a.vtu", ("vtkIOXML", "vtkXMLUnstructuredGridReader", {})),
        ("legacy binary", "a.vtk", ("vtkIOLegacy", "vtkPolyDataReader", {})),
        ("Tecplot", "a.dat", ("vtkIOGeometry", "vtkTecplotReader", {})),
    ]:
        io.write_surface(folder / name, surface, compress=name == "z.vtp")
        yield label, folder / name, peer

    given = {"SetInputData": [io.to_vtk(surface)]}
    raw = given | {"EncodeAppendedDataOff": [], "SetCompressorTypeToNone": []}
    run("vtkIOXML", "vtkXMLPolyDataWriter", raw, folder / "raw.vtp")
    yield "XML polydata, raw", folder / "raw.vtp", polydata
    run("vtkIOLegacy", "vtkPolyDataWriter", given, folder / "text.vtk")
    yield "legacy text", folder / "text.vtk", ("vtkIOLegacy", "vtkPolyDataReader", {})

    for kind in ("binary", "text"):
        case = folder / f"{kind}.case"
        write_ensight(case, surface, binary=kind == "binary")
        yield f"EnSight {kind}", case, ("vtkIOEnSight", "vtkGenericEnSightReader", {})

        grid = np.random.default_rng(0).random((3, SIDE**2)).round(8)
        content = fortran([[[1]], [[SIDE, SIDE, 1]], [grid]], "<f4" if kind == "binary" else kind)
        (folder / f"{kind}.xyz").write_bytes(content)
        layout = {"MultiGridOn": [], "SetBinaryFile": [kind == "binary"]}
        layout["SetByteOrderToLittleEndian"] = []
        peer = "vtkIOParallel", "vtkMultiBlockPLOT3DReader", layout
        yield f"PLOT3D {kind}", folder / f"{kind}.xyz", peer

    columns = dict(zip("xyz", surface.points.T, strict=True))
    io.write_table(folder / "a.csv", columns | surface.point_data)
    numeric = {"SetHaveHeaders": [True], "DetectNumericColumnsOn": []}
    yield "CSV", folder / "a.csv", ("vtkIOInfovis", "vtkDelimitedTextReader", numeric)


def main():
    print(f"{CFD_CELLS:,} cells; {machine()}")
    with tempfile.TemporaryDirectory() as folder:
        for label, path, (module, kind, settings) in files(Path(folder)):
            theirs, reader = timed(partial(run, module, kind, settings, path))
            ours, _ = timed(partial(io.read_surface, path))
            data = reader.GetOutputDataObject(0)
            assert data.GetNumberOfElements(data.ROW if label == "CSV" else data.POINT) > 250_000
            print(f"{label:26} {ours}; over VTK's {ours.over(theirs)}", flush=True)


if __name__ == "__main__":
    main()
