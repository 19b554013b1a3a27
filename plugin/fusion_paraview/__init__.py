"""The ParaView side of fusion_core: properties in, one call, VTK arrays out.

Importing this package makes the fusion_core that came with it importable.
"""

import importlib.util
import sys
from pathlib import Path


def _import_core() -> None:
    if importlib.util.find_spec("scipy") is None:
        # Not an ImportError, which ParaView's loader answers by running the plugin again.
        raise RuntimeError(
            "This plugin needs scipy, which this ParaView lacks; the downloads from paraview.org "
            "have it, except the Windows .msi, so on Windows take the .zip."
        )
    # It lies beside this package in the zip, and one folder up in the repository. Loading it by
    # its path keeps the repository's other folders out of ParaView's imports.
    for folder in Path(__file__).resolve().parents[1:3]:
        file = folder / "fusion_core" / "__init__.py"
        if "fusion_core" not in sys.modules and file.is_file():
            spec = importlib.util.spec_from_file_location("fusion_core", file)
            assert spec and spec.loader
            sys.modules["fusion_core"] = module = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)


_import_core()
__version__ = importlib.import_module("fusion_core").__version__
