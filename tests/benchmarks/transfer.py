"""The transfer of simulated paint onto the CRM, beside VTK's Voronoi interpolator."""

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import vtkPolyData
from vtkmodules.vtkFiltersPoints import vtkPointInterpolator, vtkVoronoiKernel

from data import crm
from fusion_core.surface.skin import Skin, dot
from fusion_core.surface.transfer import map_paint, orient_paint
from tests.benchmarks.common import ALPHA, CFD_CELLS, MACH, machine, timed


def by_skin(paint, cp, cfd):
    skin = Skin(cfd.centroids, cfd.normals, crm.REFERENCE["chord"])
    return map_paint(orient_paint(paint, cp, np.nan * cp, cfd, skin), cfd.areas, skin).cp


def cloud(coordinates):
    points, data = vtkPoints(), vtkPolyData()
    points.SetData(numpy_to_vtk(coordinates, deep=True))
    data.SetPoints(points)
    return data


def by_vtk(paint, cp, cfd):
    valid = ~np.isnan(cp)
    source, values = cloud(paint.centroids[valid]), numpy_to_vtk(cp[valid], deep=True)
    values.SetName("Cp")
    source.GetPointData().AddArray(values)
    interpolator = vtkPointInterpolator()
    interpolator.SetKernel(vtkVoronoiKernel())
    interpolator.SetInputData(cloud(cfd.centroids))
    interpolator.SetSourceData(source)
    interpolator.Update()
    return vtk_to_numpy(interpolator.GetOutput().GetPointData().GetArray("Cp")).copy()


def wrong_skin(transfer, paint, cp, cfd):
    """How many cells of the wing take paint that faces away: its normals are sent as values."""
    carried = [transfer(paint, part + 0 * cp, cfd) for part in paint.normals.T]
    return (dot(np.transpose(carried), cfd.normals) < 0)[cfd.cell_data["part"] == 0].sum()


def compare(paint, cp, cfd):
    # Both are given centroids. The normals are not timed either: the loads need them anyway.
    ours, theirs = (timed(lambda f=f: f(paint, cp, cfd))[0] for f in (by_skin, by_vtk))
    wrong = [wrong_skin(transfer, paint, cp, cfd) for transfer in (by_skin, by_vtk)]
    print(f"{len(paint):,} paint cells onto {len(cfd):,}")
    print(f"  ours {ours}, VTK {theirs}: VTK over ours {theirs.over(ours)}")
    print(f"  wing cells from the wrong skin: ours {wrong[0]:,}, VTK {wrong[1]:,}")


def main():
    print(machine())
    test = crm.simulate(MACH, ALPHA)
    paint, cp = test.paint, test.paint.cell_data["Cp"]
    for cfd in (crm.refine(test.cfd, CFD_CELLS), test.cfd):
        compare(paint, cp, cfd)


if __name__ == "__main__":
    main()
