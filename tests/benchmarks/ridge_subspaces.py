"""Subspaces of known functions, and cross-validation on fan blades beside equadratures."""

from functools import partial

import numpy as np

from fusion_core import InputError, ridge
from tests.benchmarks.ridge_common import equadratures, linear_map, public, rms


def known_functions():
    rng = np.random.default_rng(7)
    small, x = rng.uniform(0, 1, (300, 3)), rng.uniform(-1, 1, (400, 25))
    w = np.linalg.qr(rng.normal(size=(25, 2)))[0]
    a, b = (x @ w).T
    total = 1 + small.sum(axis=1)
    # Each has its inputs, values, true subspace, and slopes along that subspace.
    functions = {
        "log(1 + x1 + x2 + x3)": (small, np.log(total), np.ones((3, 1)), [1 / total]),
        "a + a^2": (x, a + a**2, w[:, :1], [1 + 2 * a]),
        "sin(2a)": (x, np.sin(2 * a), w[:, :1], [2 * np.cos(2 * a)]),
        "a + ab + b^2": (x, a + a * b + b**2, w, [1 + b, a + 2 * b]),
        "a^3 + ab + b^2": (x, a**3 + a * b + b**2, w, [3 * a**2 + b, a + 2 * b]),
    }
    print("Degrees from the true subspace (and dimension found), with default settings")
    for name, (x, y, true, slopes) in functions.items():
        gradients = np.transpose(slopes) @ true.T
        found = {
            "gradients": ridge.ActiveSubspace().fit(x, y, gradients=gradients).subspace,
            "quadratic": ridge.ActiveSubspace().fit(x, y).subspace,
            "polynomial": ridge.PolynomialRidge().fit(x, y).subspace,
            "Gaussian": ridge.GaussianRidge().fit(x, y).subspace,
            "embedded": ridge.EmbeddedRidge().fit(x, y).node_subspace(0),
        }
        angles = (
            f"{method} {ridge.subspace_angle(w, true):.3f} ({w.shape[1]})"
            for method, w in found.items()
        )
        print(f"  {name}:", ", ".join(angles))


def cross_validated(fit, x, y):
    """The five-fold RMS error over the output's standard deviation."""
    fold = np.random.default_rng(0).permutation(len(y)) % 5
    errors = [fit(x[fold != k], y[fold != k])(x[fold == k]) - y[fold == k] for k in range(5)]
    return rms(np.concatenate(errors)) / y.std()


def fan_blades(blades):
    fits = {
        "linear": lambda x, y: partial(linear_map, x, y),
        "PolynomialRidge": lambda x, y: ridge.PolynomialRidge().fit(x, y).predict,
        "GaussianRidge": lambda x, y: ridge.GaussianRidge().fit(x, y).predict,
        "ActiveSubspace": lambda x, y: ridge.ActiveSubspace().fit(x, y).predict,
    }
    if peer := equadratures():
        for rank in (1, 2):
            fits[f"equadratures {rank}-D"] = partial(peer, dimension=rank, degree=2)
    print("Fan blades (computed): five-fold RMS error over the standard deviation")
    for blade in "abc":
        for key, name in (("y1", "efficiency"), ("y2", "pressure ratio")):
            x, y, scores = blades[f"X_{blade}"], blades[f"{key}_{blade}"], []
            for method, fit in fits.items():
                try:
                    scores.append(f"{method} {cross_validated(fit, x, y):.4f}")
                except InputError:
                    scores.append(f"{method} has too few runs")
            print(f"  {blade}, {name}:", ", ".join(scores), flush=True)


if __name__ == "__main__":
    known_functions()
    if blades := public("3Dfan_blades"):
        fan_blades(blades)
