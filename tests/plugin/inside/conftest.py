import pytest
from paraview import simple as pv

from fusion_core import io
from tests.plugin.inside.helpers import PLUGIN, wing_test

for name in ("AeroDataFusion.py", "SurrogateSource.py"):
    pv.LoadPlugin(str(PLUGIN / name), ns=vars(pv))


@pytest.fixture(autouse=True)
def said(capfd):
    """Call it for what reached the output window. Anything that no test asked for is a failure."""
    yield lambda: capfd.readouterr().err.strip()
    for source in sorted(pv.GetSources().values(), key=lambda made: -made.GetGlobalID()):
        pv.Delete(source)
    assert capfd.readouterr().err.strip() == ""


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    """A small simulated test of a wing: the paths of its CFD, paint and taps."""
    folder = tmp_path_factory.mktemp("wing")
    cfd, paint, taps = wing_test()
    io.write_surface(folder / "cfd.vtp", cfd)
    io.write_surface(folder / "paint.vtp", paint)
    io.write_table(folder / "taps.csv", taps)
    return [folder / name for name in ("cfd.vtp", "paint.vtp", "taps.csv")]
