"""What the ridge benchmarks share: the public data, the linear baseline and equadratures."""

import math
import os
from importlib.util import find_spec
from pathlib import Path

import numpy as np


def public(name):
    """A data set of Effective Quadratures, or None without FUSION_CORE_DATA."""
    if folder := os.environ.get("FUSION_CORE_DATA"):
        return dict(np.load(Path(folder) / "ridges" / f"{name}.npz"))
    print(f"{name}: skipped, since FUSION_CORE_DATA does not name the reference files")
    return None


def rms(error):
    return float(np.sqrt(np.mean(np.square(error))))


def linear_map(x, y, new):
    fitted = np.linalg.lstsq(np.column_stack([np.ones(len(x)), x]), y, rcond=None)[0]
    return fitted[0] + new @ fitted[1:]


def equadratures():
    """Return a function that fits equadratures' ridge and gives its predictor, or None."""
    if find_spec("equadratures") is None:
        print("equadratures: skipped, since it is not installed")
        return None
    # It needs these three names, which numpy has dropped.
    vars(np).update(math=math, mat=np.asmatrix, asscalar=lambda array: array.item())
    from equadratures import Subspaces

    np.random.seed(0)  # noqa: NPY002 (it draws its starts from the global generator)

    def fit(x, y, dimension, degree, method="variable-projection"):
        found = Subspaces(method, None, x, y, dimension, degree)
        w, profile = found.get_subspace()[:, :dimension], found.get_subspace_polynomial()
        return lambda new: np.ravel(profile.get_polyfit(found.data_scaler.transform(new) @ w))

    return fit
