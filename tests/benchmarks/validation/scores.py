"""Turn errors and sigmas into one row of scores for each method."""

import numpy as np
from scipy.spatial import KDTree

from fusion_core import fuse

Z = 1.96


def plain_fill(points, cp, surface):
    """Each cell takes the nearest reading, on whichever skin: the paper's Voronoi fill."""
    return cp[KDTree(points).query(surface.centroids)[1]]


def by_the_paper(cfd, filled, load, settings):
    return fuse(cfd, cfd.with_cell_data({"Cp": filled}), load=load, method="paper", **settings)


def score(error, sigma=None, weights=None):
    """The interval score is the 95% band's width, plus 40 times any miss."""
    row = {
        "rms": np.sqrt(np.average(error**2, weights=weights)),
        "mean_absolute": np.average(abs(error), weights=weights),
    }
    if sigma is not None:
        miss = np.maximum(abs(error) - Z * sigma, 0)
        row["coverage"] = np.average(miss == 0, weights=weights)
        row["interval_score"] = np.average(2 * Z * sigma + 40 * miss, weights=weights)
    return row


def pooled(test, trials):
    """Rows from trials, each of which maps a method to its errors and, if it has them, sigmas."""
    rows = []
    for method in trials[0]:
        columns = [np.concatenate(each) for each in zip(*(t[method] for t in trials), strict=True)]
        rows.append({"test": test, "method": method, "count": len(columns[0]), **score(*columns)})
    return rows
