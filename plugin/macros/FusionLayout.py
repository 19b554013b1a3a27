"""A ParaView macro: select an Aero Data Fusion filter, and run this to compare its fields.

It opens a tab with the CFD, the MAP, the measurement and sigma under one camera, over three cuts.
"""

from typing import Any

from paraview import print_error, servermanager
from paraview import simple as pv

FIELDS = {"Cp_CFD": "CFD", "Cp_MAP": "MAP", "Cp_measured": "PSP or taps", "Cp_sigma": "sigma"}
STATIONS = (0.2, 0.5, 0.8)
CURVES = {  # column: label, colour, line style
    "Cp_CFD": ("CFD", (0.84, 0.37, 0.0), 2),
    "Cp_measured": ("PSP or taps", (0.0, 0.62, 0.45), 4),
    "Cp_MAP": ("MAP", (0.0, 0.3, 0.55), 1),
    "Cp_low": ("95% band", (0.34, 0.71, 0.91), 1),
    "Cp_high": ("", (0.34, 0.71, 0.91), 1),
}


def row(layout: Any, cell: int, kind: str, count: int) -> list[Any]:
    """Divide a cell of the layout among equally wide views."""
    views = []
    for remaining in range(count, 0, -1):
        left = layout.SplitHorizontal(cell, 1 / remaining) if remaining > 1 else cell
        views.append(pv.CreateView(kind))
        layout.AssignView(left, views[-1])
        cell = left + 1
    return views


def colour_map(name: str, preset: str, low: float, high: float) -> Any:
    colours = pv.GetColorTransferFunction(name)
    presets = servermanager.vtkSMTransferFunctionPresets.GetInstance()
    # ParaView 6 dropped the word matplotlib from these names.
    colours.ApplyPreset(preset if presets.HasPreset(preset) else f"{preset} (matplotlib)", True)
    colours.AutomaticRescaleRangeMode = "Never"
    colours.RescaleTransferFunction(low, high)
    return colours


def show_fields(fusion: Any, views: list[Any]) -> None:
    cp = colour_map("Cp_MAP", "Viridis", *fusion.CellData["Cp_MAP"].GetRange())
    # Sigma is many times larger at an edge than at a tap, so its scale is logarithmic.
    least, largest = fusion.CellData["Cp_sigma"].GetRange()
    sigma = colour_map("Cp_sigma", "Inferno", min(max(least, largest / 100), largest / 2), largest)
    sigma.MapControlPointsToLogSpace()
    sigma.UseLogScale = 1
    for view, (name, title) in zip(views, FIELDS.items(), strict=True):
        display = pv.Show(fusion, view)
        display.ColorArrayName = ["CELLS", name]
        display.LookupTable = sigma if name == "Cp_sigma" else cp
        display.Ambient, display.Diffuse = 0.7, 0.3  # shading would pass for pressure
        display.SetScalarBarVisibility(view, True)
        bar = pv.GetScalarBar(display.LookupTable, view)
        bar.Title, bar.ComponentTitle, bar.HorizontalTitle = title, "", 1
        bar.WindowLocation, bar.RangeLabelFormat = "Upper Right Corner", "%.2g"
        bar.TitleFontSize = bar.LabelFontSize = 13
        bar.TitleColor = bar.LabelColor = (0, 0, 0)
        view.UseColorPaletteForBackground, view.Background = 0, (1, 1, 1)
        view.OrientationAxesVisibility = 0
        view.CameraParallelProjection = 1
        view.CameraFocalPoint, view.CameraViewUp = (0, 0, 0), (-1, 0, 0)
        view.CameraPosition = (0, 1, 0) if fusion.Up == "y" else (0, 0, 1)
        view.ResetCamera()
        view.CameraParallelScale *= 0.85
        view.CenterOfRotation = view.CameraFocalPoint
    for view in views[1:]:
        pv.AddCameraLink(views[0], view, f"Fusion {view.GetGlobalIDAsString()}")


def show_cut(fusion: Any, eta: float, chart: Any) -> None:
    cut = pv.AeroSpanCut(registrationName=f"Cut at {eta:.0%}", Input=fusion, Eta=eta)
    display = pv.Show(cut, chart)
    display.UseIndexForXAxis, display.XArrayName = 0, "x/c"
    display.SeriesVisibility = list(CURVES)
    labels, colours, styles = [], [], []
    for name, (label, colour, style) in CURVES.items():
        labels += [name, label]
        colours += [name, *map(str, colour)]
        styles += [name, str(style)]
    display.SeriesLabel, display.SeriesColor, display.SeriesLineStyle = labels, colours, styles
    display.SeriesLineThickness = ["Cp_MAP", "3", "Cp_low", "1", "Cp_high", "1"]
    chart.ChartTitle, chart.BottomAxisTitle, chart.LeftAxisTitle = f"{eta:.0%} span", "x/c", "Cp"
    chart.ChartTitleFontSize = chart.BottomAxisTitleFontSize = chart.LeftAxisTitleFontSize = 13
    chart.ShowLegend, chart.LegendLocation = eta == STATIONS[0], "BottomLeft"
    # Suction is drawn upward.
    low, high = fusion.CellData["Cp_MAP"].GetRange()
    chart.LeftAxisUseCustomRange = 1
    chart.LeftAxisRangeMinimum, chart.LeftAxisRangeMaximum = high, low - 0.2


def lay_out(fusion: Any) -> None:
    pv.LoadPlugins(ns=vars(pv))  # loads nothing, but learns of those loaded in the dialog
    layout = pv.CreateLayout("Fusion")
    top = layout.SplitVertical(0, 0.56)
    views = row(layout, top, "RenderView", len(FIELDS))
    show_fields(fusion, views)
    charts = row(layout, top + 1, "XYChartView", len(STATIONS))
    for eta, chart in zip(STATIONS, charts, strict=True):
        show_cut(fusion, eta, chart)
    pv.SetActiveView(views[1])
    pv.SetActiveSource(fusion)
    pv.RenderAllViews()


# ParaView does not run a macro under the name __main__.
selected = pv.GetActiveSource()
if selected and selected.GetXMLName() == "AeroDataFusion" and selected[0].CellData.keys():
    lay_out(selected[0])
else:
    print_error("Select an Aero Data Fusion filter that has been applied, then run this macro.")
