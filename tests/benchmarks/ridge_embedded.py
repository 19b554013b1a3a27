"""Embedded ridges and their compression, beside a linear map and POD with kriging."""

from functools import partial

import numpy as np
from smt.surrogate_models import KPLS

from data import rae2822
from fusion_core.ridge import EmbeddedRidge
from tests.benchmarks.common import timed
from tests.benchmarks.ridge_common import linear_map, public, rms

TRAINING = 200


def pod_kriging(x, y, new, trend):
    """Krige each POD mode's coefficient, for 99.9% of the variance, by KPLS.

    That is SMT's kriging for many inputs; its plain KRG takes many minutes on 30 of them.
    """
    left, sizes, modes = np.linalg.svd(y - y.mean(axis=0), full_matrices=False)
    count = 1 + np.searchsorted(np.cumsum(sizes**2), 0.999 * np.sum(sizes**2))
    field = y.mean(axis=0)
    for values, mode in zip((left * sizes).T[:count], modes, strict=False):
        model = KPLS(n_comp=3, poly=trend, n_start=1, print_global=False)
        model.set_training_values(x, values)
        model.train()
        field = field + model.predict_values(new) * mode
    return field


def accuracy(name, inputs, fields):
    (x, new), (y, true) = np.split(inputs, [TRAINING]), np.split(fields, [TRAINING])
    linear = rms(linear_map(x, y, new) - true)
    print(f"{name} (computed): {len(new)} unseen runs, a linear map's RMS error {linear:.4f}")
    cost, model = timed(lambda: EmbeddedRidge().fit(x, y), repeats=1)
    error = rms(model.predict(new) - true)
    print(f"  EmbeddedRidge: {error / linear:.3f} of that, in {cost}")
    for trend in ("constant", "linear"):
        cost, kriged = timed(partial(pod_kriging, x, y, new, trend), repeats=1)
        print(f"  POD with SMT's KPLS, {trend} trend: {rms(kriged - true) / linear:.3f}, in {cost}")
    for share in (0.6, 0.4, 0.2):
        small = model.compress(share)
        draws = (np.random.default_rng(seed).permutation(y.shape[1]) for seed in range(20))
        others = (model.compress(nodes[: len(small.stored)]) for nodes in draws)
        chosen, *random = (rms(m.predict(new) - true) / error for m in (small, *others))
        print(
            f"  {share:.0%} of the nodes multiply the error by {chosen:.3f}; 20 random choices by "
            f"{np.median(random):.3f} (median), from {min(random):.3f} to {max(random):.3f}"
        )


if __name__ == "__main__":
    if naca := public("naca0012"):
        # The defaults were chosen on the first 1,000 runs.
        accuracy("NACA 0012", naca["X"][1000:], naca["Cp"][1000:])
    shapes = rae2822.shapes()
    accuracy("Transonic RAE2822", shapes["bumps"], shapes["cp"])
