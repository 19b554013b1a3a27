"""The formats that VTK reads and writes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fusion_core.errors import InputError
from fusion_core.io.datasets import from_vtk, to_vtk, vtk
from fusion_core.io.zones import Zones
from fusion_core.surface.mesh import Surface

RECORD = "fusion_core"


@contextmanager
def _complaints() -> Iterator[None]:
    """VTK logs what goes wrong and carries on with part of the data, so raise what it logs."""
    core = vtk("vtkCommonCore")
    window, before = core.vtkStringOutputWindow(), core.vtkOutputWindow.GetInstance()
    core.vtkOutputWindow.SetInstance(window)
    try:
        yield
    finally:
        core.vtkOutputWindow.SetInstance(before)
    if "ERROR" in window.GetOutput():
        raise InputError("It is cut short or damaged.")


def load(path: Path) -> Any:
    """The file as a VTK data object."""
    if path.suffix.lower() == ".vtk":
        reader = vtk("vtkIOLegacy").vtkGenericDataObjectReader()
        reader.ReadAllScalarsOn()
    else:
        reader = vtk("vtkIOXML").vtkXMLGenericDataObjectReader()
    with _complaints():
        reader.SetFileName(str(path))
        reader.Update()
    return reader.GetOutputDataObject(0)


def read(path: Path, zones: Zones) -> Surface:
    return from_vtk(load(path), zones)


def read_record(path: Path) -> str | None:
    """The text that `write` stored with the surface."""
    array = load(path).GetFieldData().GetAbstractArray(RECORD)
    return None if array is None else str(array.GetValue(0))


def write(path: Path, surface: Surface, record: str, compress: bool) -> None:
    data, suffix = to_vtk(surface), path.suffix.lower()
    if suffix == ".vtu":
        append = vtk("vtkFiltersCore").vtkAppendFilter()
        append.AddInputData(data)
        append.Update()
        data = append.GetOutput()
    text = vtk("vtkCommonCore").vtkStringArray()
    text.SetName(RECORD)
    text.InsertNextValue(record)
    data.GetFieldData().AddArray(text)
    if suffix == ".vtk":
        writer = vtk("vtkIOLegacy").vtkPolyDataWriter()
        writer.SetFileTypeToBinary()
    else:
        kind = "UnstructuredGrid" if suffix == ".vtu" else "PolyData"
        writer = getattr(vtk("vtkIOXML"), f"vtkXML{kind}Writer")()
        writer.SetDataModeToBinary()
        writer.SetCompressorType(int(compress))
    writer.SetFileName(str(path))
    writer.SetInputData(data)
    if not writer.Write() or writer.GetErrorCode():
        raise InputError(f"Cannot write in {path.parent}: it is full or read-only.")
