"""Check what a VTK file's headers claim. VTK itself allocates first and reads afterwards."""

from __future__ import annotations

import mmap
import re
from html import unescape
from math import prod
from pathlib import Path

from fusion_core.errors import InputError
from fusion_core.io.source import existing
from fusion_core.io.zones import check_size

# The most that zlib can shrink data by.
SHRINKAGE = 1100
ATTRIBUTE = re.compile(r"""(\w{1,40})\s*=\s*(?:"([^"]*)"|'([^']*)')""")
LEGACY_HEADER = re.compile(rb"\n([A-Za-z_]\S{0,255})((?: \d{1,18}){1,3})(?: [a-z]\w*)? *\r?(?=\n)")
LEGACY_CELLS = (b"CELLS", b"POLYGONS", b"LINES", b"VERTICES", b"TRIANGLE_STRIPS")
CELL_KINDS = ("Cells", "Polys", "Lines", "Verts", "Strips")


def check_legacy(path: Path) -> None:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        size = len(content)
        after_title = content.find(b"\n", content.find(b"\n") + 1)
        headers = LEGACY_HEADER.findall(content, max(after_title, 0))
    for word, text in headers:
        numbers = [int(number) for number in text.split()]
        if word.upper() in LEGACY_CELLS:
            check_size(max(numbers[0] - 1, 0))
        _check_fit(max(numbers) if word.upper() in LEGACY_CELLS else prod(numbers), size)


def check_xml(path: Path, seen: set[Path] | None = None) -> int:
    """Return the number of cells in this file and in those that it names."""
    seen = set() if seen is None else seen
    if path.resolve() in seen:
        raise InputError(f"It includes {path.name} more than once.")
    seen.add(path.resolve())
    cells = values = 0
    room, tuples = path.stat().st_size, {"points": 0, "cells": 0}
    place = "points"
    for tag, attributes in _tags(path):
        counts = {
            key.removeprefix("NumberOf"): abs(int(text))
            for key, text in attributes.items()
            if key.startswith("NumberOf") and re.fullmatch(r"\s*-?\d{1,30}\s*", text)
        }
        if attributes.get("compressor"):
            room *= SHRINKAGE
        if part := attributes.get("file") or attributes.get("Source"):
            cells += check_xml(existing(path.parent / part), seen)
        elif tag == "Piece":
            ends = [int(end) for end in re.findall(r"-?\d{1,18}", attributes.get("Extent", ""))]
            grid = prod(abs(b - a) + 1 for a, b in zip(ends[::2], ends[1::2], strict=False))
            tuples["points"] = counts.get("Points", grid)
            tuples["cells"] = sum(counts.get(kind, 0) for kind in CELL_KINDS)
            cells += grid if ends else tuples["cells"]
            check_size(tuples["points"] // 4, "cells or more")
            values += tuples["cells"]
        elif tag in ("PointData", "Points", "CellData", "FieldData", "Coordinates", *CELL_KINDS):
            place = {"PointData": "points", "Points": "points", "CellData": "cells"}.get(tag, "")
        elif tag in ("DataArray", "Array"):
            values += counts.get("Tuples", tuples.get(place, 0)) * counts.get("Components", 1)
        check_size(cells)
    _check_fit(values, room)
    return cells


def _check_fit(values: int, room: int) -> None:
    if values > room:
        raise InputError(f"It is cut short: it is too small for the {values:,} values it claims.")


def _tags(path: Path) -> list[tuple[str, dict[str, str]]]:
    """The opening tags before any appended data, which is not XML."""
    tags = []
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        end = 0
        while (start := content.find(b"<", end)) >= 0 and (end := content.find(b">", start)) >= 0:
            text = content[start + 1 : min(end, start + 4096)].decode(errors="replace")
            name = text.split(maxsplit=1)[0] if text.strip() else ""
            if name == "AppendedData":
                break
            if not tags and name != "VTKFile" and name[:1] not in "?!":
                raise InputError("It is not one of VTK's XML files.")
            if tags or name == "VTKFile":
                tags.append((name, {k: unescape(a or b) for k, a, b in ATTRIBUTE.findall(text)}))
    return tags
