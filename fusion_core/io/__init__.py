"""Files in and out. Only this package imports VTK."""

from fusion_core.io.datasets import from_vtk, to_vtk
from fusion_core.io.formats import check_writable, read_metadata, read_surface, write_surface
from fusion_core.io.markers import read_markers
from fusion_core.io.tables import Table, read_table, write_table
from fusion_core.io.taps import read_taps

__all__ = [
    "Table",
    "check_writable",
    "from_vtk",
    "read_markers",
    "read_metadata",
    "read_surface",
    "read_table",
    "read_taps",
    "to_vtk",
    "write_surface",
    "write_table",
]
