"""The ParaView source, in the real program."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from fusion_core.ridge import FieldSurrogate
from tests.shapes import wing

PLUGIN = Path(__file__).parents[2] / "plugin"
SCRIPT = """
import json, sys
from paraview import simple
from vtkmodules.util.numpy_support import vtk_to_numpy

simple.LoadPlugin(sys.argv[1], ns=globals())
source, seen = SurrogateSource(FileName="wing.npz"), []

def look(source, **properties):
    simple.SetProperties(source, **properties)
    source.UpdatePipeline()
    surface, table = map(source.GetClientSideObject().GetOutputDataObject, (0, 1))
    cells = surface.GetCellData()
    arrays = [cells.GetArray("Cp"), cells.GetArray("Cp_sigma")]
    arrays += [table.GetColumnByName("outside_range")]
    seen.append([vtk_to_numpy(a).tolist() for a in arrays] if surface.GetNumberOfCells() else None)

look(source)
look(source, Values=[0.8, 9])
look(source, SweepInput="alpha", Sweep=0.25)
simple.SaveState("state.pvsm")
look(source, Values=[1])
look(source, FileName="absent.npz")
simple.Delete(source)
simple.LoadState("state.pvsm")
look(simple.FindSource("SurrogateSource1"))
with open("seen.json", "w") as file:
    json.dump(seen, file)
"""


def test_the_source_follows_its_inputs_and_flags_extrapolation(tmp_path):
    if not (pvpython := shutil.which("pvpython")):
        pytest.skip("ParaView is not installed")
    surface, x = wing(12, 4), np.array([[m, a] for m in (0.7, 0.8, 0.9) for a in (0, 2, 4)])
    model = FieldSurrogate(surface=surface, names=["Mach", "alpha"])
    model.fit(x, x @ surface.centroids[:, :2].T, 0.01).save(tmp_path / "wing.npz")
    (tmp_path / "script.py").write_text(SCRIPT)
    run = subprocess.run(
        [pvpython, "script.py", PLUGIN / "SurrogateSource.py"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(PLUGIN / "python311")},
        capture_output=True,
        text=True,
    )
    log = run.stdout + run.stderr
    assert run.returncode == 0 and "Traceback" not in log, log

    middle, beyond, swept, short, absent, restored = json.loads(
        (tmp_path / "seen.json").read_text()
    )
    for seen, design in ((middle, [0.8, 2]), (beyond, [0.8, 9]), (swept, [0.8, 1])):
        assert seen[0] == pytest.approx(model.predict(design)[0], abs=1e-6)
        assert seen[1] == pytest.approx(model.predict_sigma(design)[0], abs=1e-6)
        assert seen[2] == [0, design[1] > 4]
    assert (short, absent, restored) == (None, None, swept)
    assert log.count("outside the training range") == 1
    assert "alpha = 9 is outside the training range, 0 to 4." in log
    assert "Values needs 2 numbers: Mach, alpha." in log
    assert "absent.npz" in log
