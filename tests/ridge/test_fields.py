"""Surrogates over flight conditions, the file format, and the errors that all models share."""

import numpy as np
import pytest

from fusion_core import InputError, ridge
from fusion_core.ridge import EmbeddedRidge, FieldSurrogate
from tests.shapes import wing

WING = wing(12, 5)
CHORD = WING.centroids[:, 0]
RNG = np.random.default_rng(0)
X = RNG.uniform([0.7, 0], [0.87, 4], (60, 2))


def truth(x):
    mach, alpha = np.atleast_2d(x).T[:, :, None]
    return -0.2 * alpha * (1 - CHORD) + 0.1 * np.sin(20 * mach + 6 * CHORD)


def rms(error):
    return np.sqrt(np.mean(error**2))


def test_exact_fields_are_interpolated():
    model = FieldSurrogate().fit(X[:25], truth(X[:25]))
    assert model.predict(X[:25]) == pytest.approx(truth(X[:25]), abs=2e-3)
    assert rms(model.predict(X[25:]) - truth(X[25:])) < 0.01
    assert np.all(model.predict_sigma([0.95, 6]) > 3 * model.predict_sigma(X[25]))


def test_a_run_with_a_large_sigma_counts_for_little():
    sigma = np.where(np.arange(25) % 4, 0.005, 0.3)
    fields = truth(X[:25]) + sigma[:, None] * np.random.default_rng(1).normal(size=(25, len(WING)))
    weighted, plain = (FieldSurrogate().fit(X[:25], fields, s) for s in (sigma, 0.0))
    error = weighted.predict(X[25:]) - truth(X[25:])
    assert rms(error) < 0.3 * rms(plain.predict(X[25:]) - truth(X[25:]))
    assert 0.88 < np.mean(abs(error) < 1.96 * weighted.predict_sigma(X[25:])) < 0.999


def test_an_error_common_to_all_runs_is_not_averaged_away():
    bias = 0.1 * np.random.default_rng(2).normal(size=len(WING))
    model = FieldSurrogate().fit(X[:25], truth(X[:25]) + bias, 0.1)
    assert np.median(model.predict_sigma(X[25:])) == pytest.approx(0.1, rel=0.1)


@pytest.fixture(scope="module", params=["kriged", "embedded", "compressed"])
def model(request):
    kind = FieldSurrogate if request.param == "kriged" else EmbeddedRidge
    fitted = kind(surface=WING, names=np.array(["Mach", "α"])).fit(X[:20], truth(X[:20]))
    return fitted.compress() if request.param == "compressed" else fitted


def test_a_saved_model_predicts_the_same(model, tmp_path):
    model.save(tmp_path / "wing.surrogate")
    again = ridge.load(tmp_path / "wing.surrogate")
    assert np.array_equal(again.predict(X), model.predict(X))
    assert again.input_names == ["Mach", "α"]
    shown = again.to_surface(X[0])
    assert np.array_equal(shown.points, WING.points)
    assert shown.cell_data["Cp"] == pytest.approx(model.predict(X[0])[0])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "version 2"),
        ({"format": "other"}, "not a saved surrogate"),
        ({"lower": np.zeros(3)}, "wrong type or shape"),
        ({"upper": np.full(2, np.nan)}, "not finite"),
        ({"names": np.array([None, None])}, "not a saved surrogate"),  # would need pickle
    ],
)
def test_a_changed_file_is_refused(model, tmp_path, change, message):
    model.save(tmp_path / "a.npz")
    with np.load(tmp_path / "a.npz") as arrays:
        np.savez(tmp_path / "b.npz", **{**arrays, **change})
    with pytest.raises(InputError, match=message):
        ridge.load(tmp_path / "b.npz")


def test_a_cut_or_missing_file_is_refused(model, tmp_path):
    path = tmp_path / "a.npz"
    with pytest.raises(InputError, match="Cannot read"):
        ridge.load(path)
    model.save(path)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match="damaged"):
        ridge.load(path)


@pytest.mark.parametrize(
    "kind",
    [ridge.ActiveSubspace, ridge.PolynomialRidge, ridge.GaussianRidge]
    + [EmbeddedRidge, FieldSurrogate],
)
def test_errors_name_their_cause(kind):
    y, holed = truth(X)[:, 0], np.where(X[7, 1] == X, np.nan, X)
    for x, values, message in [
        (X[:3], y[:3], "too few"),
        (np.column_stack([X, np.ones(60)]), y, r"constant in column\(s\) \[2\]"),
        (holed, y, "X holds NaN or infinity, first in row 7"),
        (X, holed[:, 1], "Y holds NaN"),
        (X, y[:59], "60 rows but Y has 59"),
    ]:
        with pytest.raises(InputError, match=message):
            kind().fit(x, values)
    with pytest.raises(InputError, match="not fitted"):
        kind().predict(X)
    with pytest.raises(InputError, match="2 input columns"):
        kind().fit(X, y).predict(np.ones((4, 3)))
