"""Tables along the chord and the span, for ParaView's charts."""

from typing import Any

from fusion_core import Fusion, InputError
from fusion_core.derived import running_loads, section
from fusion_paraview import data
from fusion_paraview import properties as p
from fusion_paraview.algorithm import Algorithm, proxy

FUSED = p.Input("Input", "The Surface output of Aero Data Fusion.", types=("vtkPolyData",))
CHART = p.tag("View", type="XYChartView")


def _fusion(algorithm: Algorithm) -> Fusion:
    """Sigmas of loads need the whole covariance, which the cell arrays do not hold."""
    source = algorithm.upstream(0)
    if not hasattr(source, "result"):
        raise InputError("Connect this filter directly to the Surface output of Aero Data Fusion.")
    if source.result is None:
        raise InputError("Aero Data Fusion has no result yet.")
    return source.result


@proxy("Aero Span Cut", CHART)
class AeroSpanCut(Algorithm):
    """The fused Cp and its band round one section of the wing, against x/c."""

    inputs = (FUSED,)
    outputs = {"Cut": "vtkTable"}
    groups = {
        "Cut": [
            p.slider("eta", "The station, as a share of the half span.", 0.5, 0, 1),
            p.slider("level", "The band's confidence level.", 0.95, 0.5, 0.999),
        ]
    }

    def compute(self, *inputs: Any, **options: Any) -> list[Any]:
        return [data.table(section(_fusion(self), **options).columns)]


@proxy("Aero Running Loads", CHART)
class AeroRunningLoads(Algorithm):
    """Sectional lift and moment, shear, bending and torsion along the span, with their sigmas."""

    inputs = (FUSED,)
    outputs = {"Loads": "vtkTable"}
    groups = {"Stations": [p.numbers("etas", "Shares of the half span. Empty means 0.15 to 0.95.")]}

    def compute(self, *inputs: Any, **options: Any) -> list[Any]:
        return [data.table(running_loads(_fusion(self), **options))]
