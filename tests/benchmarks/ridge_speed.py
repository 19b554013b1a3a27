"""The cost of embedded ridges: beside equadratures node by node, and up to 50,000 nodes."""

import numpy as np
from scipy.interpolate import CubicSpline

from data import rae2822
from fusion_core.ridge import EmbeddedRidge
from tests.benchmarks.common import machine, timed
from tests.benchmarks.ridge_common import equadratures, public


def beside_equadratures(x, y, peer):
    ours = timed(lambda: EmbeddedRidge().fit(x, y))[0]
    theirs = timed(lambda: [peer(x, node, 1, 2) for node in y.T], repeats=1)[0]
    print(f"{y.shape[1]} nodes: EmbeddedRidge {ours}; a 1-D quadratic in equadratures {theirs}")
    print(f"  times faster: {theirs.over(ours)}", flush=True)


def growth(x, y, nodes):
    fine = CubicSpline(np.linspace(0, 1, y.shape[1]), y, axis=1)(np.linspace(0, 1, nodes))
    fit, model = timed(lambda: EmbeddedRidge().fit(x, fine), repeats=1)
    compress = timed(model.compress, repeats=1)[0]
    each = (f"{1e3 * cost.cpu / nodes:.3f} ms" for cost in (fit, compress))
    print(f"{nodes:,} nodes: fit {fit}; CPU per node to fit, and to compress:", *each, flush=True)


if __name__ == "__main__":
    print(machine())
    if (naca := public("naca0012")) and (peer := equadratures()):
        beside_equadratures(naca["X"][:200], naca["Cp"][:200], peer)
    shapes = rae2822.shapes()
    for nodes in (500, 5000, 50_000):
        growth(shapes["bumps"][:200], shapes["cp"][:200], nodes)
