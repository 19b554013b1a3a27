"""A prior learned from snapshots: field = mean + modes a + residual.

Flows with a moving shock do not fill a linear space, so one Gaussian for the coefficients a blurs
every shock in the campaign into each field. Here a is a mixture: one Gaussian round each nearby
snapshot, stretched towards that snapshot's neighbours. The readings weigh them, and also weigh a
few sizes of the residual, which is whatever the basis lacks.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from fusion_core.arrays import Array, Indices
from fusion_core.inference.field import Field
from fusion_core.inference.gaussian import Conditioning, condition
from fusion_core.inference.pod import pod
from fusion_core.inference.priors import low_rank, mixture, summed

CENTRES = 24  # snapshots, the nearest to this condition's CFD
NEIGHBOURS = 4
LOCAL, GLOBAL = 1.4, 0.1  # shares of the neighbours' spread, and of the whole campaign's
SIZES = (0.125, 0.25, 0.5, 1.0)  # of the residual, against the error of CFD with no campaign
# No centre is the truth, so the evidence overrates the best of them. Its square root does not.
TEMPER = 0.5


@dataclass(frozen=True)
class Learned:
    """Snapshots as mean (n,) + modes (n, k) times coefficients (k, q), and how they lie."""

    mean: Array
    modes: Array
    coefficients: Array
    dropped: Array  # each cell's variance in the modes that were truncated, noise included
    centres: Indices
    ties: Array  # (centres, q): each row's weights on its neighbours

    def covariance(self, centre: int) -> Array:
        a = self.coefficients
        arms = a - a[:, self.centres[centre], None]
        return LOCAL**2 * (arms * self.ties[centre]) @ arms.T + GLOBAL**2 * a @ a.T / a.shape[1]


def learn(snapshots: Array, cfd: Array, areas: Array, **basis: Any) -> Learned:
    """Decompose the snapshots, and find the neighbourhoods round this condition's CFD."""
    mean = snapshots.mean(axis=1)
    varied = snapshots - mean[:, None]
    found = pod(varied, **basis)
    coefficients = found.project(varied)
    points = (np.sqrt(areas)[:, None] * varied).T.copy()
    to_cfd = cdist([np.sqrt(areas) * (cfd - mean)], points)[0]
    centres = np.argsort(to_cfd, kind="stable")[:CENTRES]
    ties = np.zeros((len(centres), len(points)))
    for row, apart in zip(ties, cdist(points[centres], points), strict=True):
        others = apart > 1e-9 * apart.max()  # a copy of the centre is no neighbour
        reach = np.sort(apart[others])[:NEIGHBOURS][-1]
        row[others] = np.exp(-((apart[others] / reach) ** 4))
    ties /= ties.sum(axis=1, keepdims=True)
    varied -= found.modes @ coefficients
    dropped = np.mean(varied[:, centres] ** 2, axis=1)
    return Learned(mean, found.modes, coefficients, dropped, centres, ties)


def posterior(
    learned: Learned, residual: Field, H: Any, readings: Array, noise: Array, cross: Array
) -> tuple[Field, Array, dict[str, Any]]:
    """Condition on readings H'f, where `cross` is the residual's S H at full size.

    Return the field, the part of its mean that lies in the basis, and entries for the report.
    """
    seen, misfit, shared = H.T @ learned.modes, readings - H.T @ learned.mean, H.T @ cross
    lost = learned.dropped
    lost_cross = H.multiply(lost[:, None]).tocsr()
    own = (H.T @ lost_cross).toarray() + np.diag(noise)
    steps = [condition(size**2 * shared + own, misfit) for size in SIZES]
    fits = [_fit(learned, seen, step) for step in steps]
    logs = TEMPER * np.array([evidence for evidence, _, _ in fits])
    chance = np.exp(logs - logs.max())
    chance[chance.sum(axis=1) < 1e-3] = 0
    chance /= chance.sum()

    white = Field(
        0 * lost,
        lost,
        lambda other: lost[:, None] * other,
        lambda count, rng: np.sqrt(lost)[:, None] * rng.standard_normal((len(lost), count)),
    )
    fields, middle = [], np.zeros(len(learned.coefficients))
    for size, step, (_, means, covariances), weights in zip(
        SIZES, steps, fits, chance, strict=True
    ):
        if weights.any():
            # Given a, the rest is the usual step. It leaves only part of each mode free to vary.
            total = size**2 * cross
            total[lost_cross.nonzero()] += np.ravel(lost_cross[lost_cross.nonzero()])
            rest = summed(learned.mean, (size, residual), (1, white)).given(
                H, readings, noise, total
            )
            free = learned.modes - total @ step.solve(seen)
            a, root = _merge(weights / weights.sum(), means, covariances)
            doubt = low_rank(free @ a, free @ root)
            fields.append((weights.sum(), summed(rest.mean + doubt.mean, (1, rest), (1, doubt))))
            middle += weights.sum() * a
    details = {
        "modes": len(middle),
        "residual_size": chance.sum(axis=1) @ SIZES,
        "snapshot_weights": np.bincount(learned.centres, chance.sum(axis=0), learned.ties.shape[1]),
    }
    return mixture(*fields), learned.mean + learned.modes @ middle, details


def _fit(learned: Learned, seen: Array, step: Conditioning) -> tuple[Array, Array, Array]:
    """For each centre: the log evidence, and the coefficients' posterior mean and covariance."""
    # Only k combinations of the readings bear on the k coefficients.
    turn, design = np.linalg.qr(step.whiten(seen.T).T)
    told = step.whiten(step.residual[None])[0] @ turn
    unexplained = step.log_evidence() + told @ told / 2
    found = []
    for centre, start in enumerate(learned.coefficients.T[learned.centres]):
        covariance = learned.covariance(centre)
        cross = covariance @ design.T
        own = condition(design @ cross + np.eye(len(told)), told - design @ start)
        explained = own.whiten(cross)
        left = covariance - explained @ explained.T
        found.append((unexplained + own.log_evidence(), start + cross @ own.weights, left))
    evidence, means, covariances = map(np.array, zip(*found, strict=True))
    return evidence, means, covariances


def _merge(weights: Array, means: Array, covariances: Array) -> tuple[Array, Array]:
    """A mixture's mean, and a square root of its covariance."""
    mean = weights @ means
    covariance = np.tensordot(weights, covariances, 1) + (means - mean).T * weights @ (means - mean)
    values, vectors = np.linalg.eigh(covariance)
    return mean, vectors * np.sqrt(np.maximum(values, 0))
