"""Fuse the bundled case: `./run demo [FOLDER]`."""

import json
import sys
import warnings
from pathlib import Path

import matplotlib

from fusion_core import FusionWarning, fuse, io, plots

CASE = Path(__file__).parent / "crm" / "demo"
TITLE = "NASA Common Research Model at Mach 0.85: computed CFD; simulated paint, taps and balance"


def main(folder: Path) -> None:
    matplotlib.use("agg")
    case = json.loads((CASE / "case.json").read_text(encoding="utf-8"))
    warnings.simplefilter("ignore", FusionWarning)  # printed below, from the report
    result = fuse(CASE / "cfd.vtp", CASE / "paint.vtp", CASE / "taps.csv", **case)
    print(TITLE, result, *result.report["warnings"], sep="\n\n")

    folder.mkdir(parents=True, exist_ok=True)
    surface, report, picture = (folder / name for name in ("fused.vtp", "report.json", "fused.png"))
    result.save(surface, report=report)
    taps = io.read_taps(CASE / "taps.csv", result.surface, result.frame)
    figure = plots.overview(result, title=TITLE, measured="simulated paint", taps=taps)
    figure.savefig(picture, dpi=130)
    print("\nWrote", *(path.resolve() for path in (surface, report, picture)), sep="\n  ")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "out"))
