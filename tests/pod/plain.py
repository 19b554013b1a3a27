"""Algorithm 2 as printed: a new SVD of all the snapshots and a full KKT solve in each iteration."""

import numpy as np


def plain_cpod(snapshots, guess, H, z, energy=0.99):
    """Return the field, and each iteration's cost and rank."""
    field, matrix, costs, ranks = guess, snapshots, [], []
    while len(costs) < 5 or np.std(costs[-5:]) > 1e-6:
        modes, values, _ = np.linalg.svd(matrix, full_matrices=False)
        k = np.argmax(np.cumsum(values) >= energy * values.sum()) + 1
        modes, m = modes[:, :k], len(z)
        kkt = np.block([[np.eye(k), modes.T @ H], [H.T @ modes, np.zeros((m, m))]])
        new = modes @ np.linalg.solve(kkt, np.r_[modes.T @ field, z])[:k]
        costs.append(np.sum((new - field) ** 2) / 2)
        ranks.append(k)
        field, matrix = new, np.column_stack([snapshots, new])
    return field, np.array(costs), tuple(ranks)
