"""Read and write a surface, in the format that its file name says."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from fusion_core.errors import InputError
from fusion_core.io import vtk_files
from fusion_core.io.atomic import replacing
from fusion_core.io.source import File, existing
from fusion_core.io.zones import Zones
from fusion_core.surface.mesh import Surface
from fusion_core.version import __version__

FORMAT = 1


def read_surface(path: File, zones: Zones = None) -> Surface:
    """Read a surface file, or the named zones of it, as one surface."""
    file = existing(path)
    try:
        return vtk_files.read(file, zones)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


def write_surface(
    path: File, surface: Surface, metadata: Mapping[str, Any] | None = None, compress: bool = False
) -> None:
    """Write the surface whole or not at all, with the metadata and the version that wrote it."""
    record = json.dumps({"format": FORMAT, "version": __version__, "metadata": metadata or {}})
    with replacing(path) as temporary:
        vtk_files.write(temporary, surface, record, compress)


def read_metadata(path: File) -> dict[str, Any]:
    """The metadata that `write_surface` stored; empty for any other file."""
    record = vtk_files.read_record(existing(path))
    return dict(json.loads(record)["metadata"]) if record else {}
