"""A reader for the surface formats that fusion_core reads and ParaView does not, or not always."""

from typing import Any

from fusion_core import InputError, io
from fusion_core.io import formats, vtk_files
from fusion_paraview import properties as p
from fusion_paraview import settings
from fusion_paraview.algorithm import Algorithm, proxy

EXTENSIONS = " ".join(s[1:] for s in formats.READERS if s and s not in vtk_files.READ)


@proxy(
    "Aero Surface Reader",
    p.tag("ReaderFactory", extensions=EXTENSIONS, file_description="Aero surfaces"),
)
class AeroSurfaceReader(Algorithm):
    """Read Cart3D, Tecplot ASCII or PLOT3D surfaces, or a table of points, as one surface."""

    groups = {"File": [p.file("file_name", "The file to read."), settings.zones("zones")]}

    def compute(self, *inputs: Any, **options: Any) -> list[Any]:
        if options["file_name"] is None:
            raise InputError("Choose a file to read.")
        return [io.to_vtk(io.read_surface(options["file_name"], options["zones"]))]
