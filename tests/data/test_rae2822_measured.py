import csv

import numpy as np
import pytest

from data import rae2822
from data.rae2822.experiment import MEASURED
from data.rae2822.section import height
from fusion_core import InputError, Surface, integrate_loads

# Lift and moment of the taps, integrated independently of this project's tables.
SHIPPED = {
    1: (0.5664, -0.0831),
    3: (0.5251, -0.0740),
    4: (0.7431, -0.0964),
    5: (0.6576, -0.0913),
    7: (0.8055, -0.1001),
    9: (0.7244, -0.0794),
}
DOWNLOADED = {
    2: (-0.1215, -0.0741),
    6: (0.8008, -0.1012),
    8: (0.7456, -0.1068),
    10: (0.7088, -0.0875),
    11: (0.7345, -0.0875),
}


def tap_loads(case):
    taps = rae2822.taps(case)
    surface = Surface.from_contour(taps.points, point_data={"Cp": taps.cp})
    loads = integrate_loads(surface, rae2822.frame(rae2822.cases()[case].alpha))
    return loads["CL"], loads["CM"]


@pytest.mark.parametrize("case", SHIPPED)
def test_shipped_taps_give_the_known_integrals(case):
    assert tap_loads(case) == pytest.approx(SHIPPED[case], abs=0.002)


@pytest.mark.parametrize("case", DOWNLOADED)
def test_downloaded_taps_give_the_known_integrals(case, reference):
    assert tap_loads(case) == pytest.approx(DOWNLOADED[case], abs=0.002)


@pytest.mark.parametrize("case", SHIPPED)
def test_taps_lie_on_the_section_in_order_round_it(case):
    with (MEASURED / f"taps-{case}.csv").open() as file:
        upper = np.array([row["side"] == "upper" for row in csv.DictReader(file)])
    taps = rae2822.taps(case)
    x, y, _ = taps.points.T
    assert (np.diff(np.where(upper, -x, x)) > 0).all()
    assert y == pytest.approx(height(x, upper), abs=1e-5)
    assert len(set(taps.names)) == len(taps)


def test_without_a_download_six_cases_are_at_hand(monkeypatch, tmp_path):
    monkeypatch.delenv("FUSION_CORE_DATA", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert rae2822.available() == list(SHIPPED)
    with pytest.raises(InputError, match="python -m data.rae2822.download"):
        rae2822.taps(2)


def test_an_unknown_case_is_refused():
    with pytest.raises(InputError, match="1 to 11"):
        rae2822.taps(12)
