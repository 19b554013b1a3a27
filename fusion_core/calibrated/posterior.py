"""Condition the field on paint and then on taps, at a cost linear in their numbers."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag, eigh
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from fusion_core.arrays import Array, Indices, Mask
from fusion_core.calibrated.estimate import Readings
from fusion_core.calibrated.kernel import Kernel, Parameters, Places
from fusion_core.calibrated.sites import lifted, sample
from fusion_core.inference.gaussian import Conditioning, condition
from fusion_core.surface.skin import build_tree

BLOCK = 64  # places that share one set of neighbouring sites
NEIGHBOURS = 24  # sites that each place brings to that set
MOST_NEIGHBOURS = 320
BIAS_POINTS = 240
BIAS_MODES = 96


@dataclass(frozen=True)
class Belief:
    """A Gaussian field at some places. Its covariance is the kernel's plus modes modes'."""

    mean: Array
    kernel: Kernel
    modes: Array

    def __getitem__(self, which: Mask | Indices | slice) -> Belief:
        return Belief(self.mean[which], self.kernel[which], self.modes[which])

    @property
    def variance(self) -> Array:
        return self.kernel.variance + np.einsum("ij,ij->i", self.modes, self.modes)

    def between(self, other: Belief) -> Array:
        return self.kernel.between(other.kernel) + self.modes @ other.modes.T

    def read(self, cp: Array, noise: Array) -> Conditioning:
        """Condition on a reading at each of these places."""
        return condition(self.kernel.dense(noise) + self.modes @ self.modes.T, cp - self.mean)


def prior_belief(places: Places, parameters: Parameters) -> Belief:
    return Belief(places.mean, Kernel.at(places, parameters), np.zeros((len(places), 0)))


def given_paint(
    places: Places, sites: Readings, spread: Indices, parameters: Parameters
) -> tuple[Belief, Array]:
    """The field at `places`, and each paint's gain error and offset.

    The paint's bias is smooth, so the sites numbered in `spread` are enough to find it. Given the
    bias, each place depends almost wholly on the sites round it.
    """
    kernel = Kernel.at(sites.places, parameters)
    noise = sites.noise + sites.blur(parameters)
    basis, first = bias_basis(sites, parameters)
    few = basis[spread]
    step = condition(kernel[spread].dense(noise[spread]) + few @ few.T, sites.residual[spread])
    bias, explained = few.T @ step.weights, step.whiten(few.T)
    values, vectors = eigh(np.eye(len(bias)) - explained @ explained.T)
    doubt = vectors * np.sqrt(np.maximum(values, 0))

    prior = prior_belief(places, parameters)
    fields = np.column_stack([sites.residual - basis @ bias, basis @ doubt])
    kriged, variance = np.empty((len(places), fields.shape[1])), prior.kernel.variance
    for block, near in _blocks(places, sites.places):
        local = kernel[near]
        step = condition(local.dense(noise[near]), fields[near, 0])
        gains = step.whiten(prior.kernel[block].between(local))
        kriged[block] = gains @ step.whiten(fields[near].T).T
        variance[block] -= np.einsum("ij,ij->i", gains, gains)
    belief = Belief(prior.mean + kriged[:, 0], prior.kernel.reduced(variance), kriged[:, 1:])
    scale = [parameters["paint_gain"], parameters["paint_offset"]]
    return belief, bias[first[:, None] + [0, 1]] * scale


def bias_basis(sites: Readings, parameters: Parameters) -> tuple[Array, Indices]:
    """Columns whose unit-normal sum is each paint's gain, offset and smooth bias at the sites.

    The gain multiplies the aligned CFD: regressed on the paint itself, it would absorb the signal.
    """
    blocks = []
    for source in np.unique(sites.source):
        own = sites[sites.source == source]
        camera = own.camera / parameters["paint_bias_length"]
        anchors = camera[_far_apart(camera, sample(own.places.position, own.places.normals, 3000))]
        values, vectors = eigh(np.exp(-0.5 * cdist(anchors, anchors, "sqeuclidean")))
        kept = np.flatnonzero(values > 1e-4 * values[-1])[-BIAS_MODES:]
        smooth = np.exp(-0.5 * cdist(camera, anchors, "sqeuclidean"))
        smooth = smooth @ (vectors[:, kept] * parameters["paint_bias"] / np.sqrt(values[kept]))
        gain = parameters["paint_gain"] * own.places.mean
        blocks.append(np.column_stack([gain, 0 * gain + parameters["paint_offset"], smooth]))
    return block_diag(*blocks), np.cumsum([0] + [block.shape[1] for block in blocks[:-1]])


def _far_apart(points: Array, among: Indices) -> Indices:
    """Pick each next point as the farthest from those already picked."""
    points, picked = points[among], [0]
    apart = np.full(len(points), np.inf)
    for _ in range(min(BIAS_POINTS, len(points)) - 1):
        apart = np.minimum(apart, cdist(points[picked[-1:]], points)[0])
        picked.append(int(apart.argmax()))
    return among[picked]


def _blocks(places: Places, sites: Places) -> list[tuple[Indices, Indices]]:
    """Split the places into compact blocks, each with the sites nearest to its members."""
    points = lifted(places.position, places.normals)
    ranks = range(1, min(NEIGHBOURS, len(sites)) + 1)
    tree = build_tree(lifted(sites.position, sites.normals))
    # A balanced tree keeps the points in an order whose halves, quarters and so on are its boxes.
    order = KDTree(points, leafsize=BLOCK // 2).indices
    blocks = np.array_split(order, 2 ** max(int(np.log2(len(points) / BLOCK)), 0))
    scouts = np.concatenate(
        [block[np.linspace(0, len(block) - 1, 40, dtype=int)] for block in blocks]
    )
    nearest = tree.query(points[scouts], k=ranks, workers=-1)[1].reshape(len(blocks), 40, -1)
    found = []
    for block, near in zip(blocks, nearest, strict=True):
        unique, rank = np.unique(near.T, return_index=True)
        found.append((block, unique[np.argsort(rank)[:MOST_NEIGHBOURS]]))
    return found
