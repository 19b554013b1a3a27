"""The plugin: load this file in Tools > Manage Plugins."""

import sys
from pathlib import Path

# ParaView does not put a plugin's folder on the import path.
if (folder := str(Path(__file__).resolve().parent)) not in sys.path:
    sys.path.append(folder)

from fusion_paraview import __version__ as paraview_plugin_version
from fusion_paraview.checks import AeroGapFill, AeroLoads
from fusion_paraview.cuts import AeroRunningLoads, AeroSpanCut
from fusion_paraview.fusion import AeroDataFusion
from fusion_paraview.reader import AeroSurfaceReader

__all__ = [
    "AeroDataFusion",
    "AeroGapFill",
    "AeroLoads",
    "AeroRunningLoads",
    "AeroSpanCut",
    "AeroSurfaceReader",
    "paraview_plugin_version",
]
