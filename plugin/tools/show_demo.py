"""What `./run paraview` runs inside ParaView: load the plugin, fuse the demo, and lay it out."""

import json
import os
import runpy
import sys
from pathlib import Path

from paraview import simple as pv

# ParaView does not tell a start-up script where it lies.
root = Path(os.environ["FUSION_CORE_ROOT"])
demo = root / "data/crm/demo"
pv.LoadPlugin(str(root / "plugin/AeroDataFusion.py"), ns=vars(pv))

case = json.loads((demo / "case.json").read_text(encoding="utf-8"))
case["load"] = " ".join(f"{name}={value}:{sigma}" for name, (value, sigma) in case["load"].items())
fusion = pv.AeroDataFusion(
    CFD=pv.XMLPolyDataReader(registrationName="CFD (computed)", FileName=str(demo / "cfd.vtp")),
    PSP=pv.XMLPolyDataReader(
        registrationName="Paint (simulated)", FileName=str(demo / "paint.vtp")
    ),
    Taps=pv.CSVReader(registrationName="Taps (simulated)", FileName=str(demo / "taps.csv")),
    **{keyword.title().replace("_", ""): value for keyword, value in case.items()},
)
fusion.UpdatePipeline()
pv.RemoveViewsAndLayouts()
runpy.run_path(str(root / "plugin/macros/FusionLayout.py"))
if pv.FindSource("Cut at 80%"):
    print("The demo is shown: computed CFD, simulated paint, taps and loads.", file=sys.__stdout__)
