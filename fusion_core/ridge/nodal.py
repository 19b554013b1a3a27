"""Variable projection for a batch of nodes at once. The first axis of each array is the node.

A node's profile is a cubic in its active coordinates, plus a row of smooth steps along the first,
which can draw a shock that passes over the node. Runs are few, so both halves have a prior: each
family of terms gets the penalty that the node's evidence favours, and each direction is drawn
towards those that the rest of the field uses.
"""

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from fusion_core.arrays import Array, Indices

KNOTS = np.linspace(-2.3, 2.3, 12)[:, None]  # in standard deviations of the coordinate
WIDTH = 0.4
MOST_STEPS = 12
# The largest prior variance of a step's coefficient, then of a term's of degree 0 to 3, for an
# output of unit variance. Without it, a few runs in a tail buy huge terms that cancel only there.
STEP_VARIANCE, TERM_VARIANCE = 0.03, np.array([1, 1, 0.03, 0.003])
# Cross-validation by formula misses what a search gains by luck, so each unknown counts extra.
CHARGE = 1.3


class Fit(NamedTuple):
    directions: Array  # (nodes, r, d), each scaled to give a coordinate of unit variance
    coefficients: Array  # (nodes, terms)
    residual: Array  # (nodes, runs)
    score: Array  # (nodes,), the generalised cross-validation error


class _Profile(NamedTuple):
    fit: Fit
    terms: Array  # (nodes, terms, runs)
    inverse: Array  # of the terms' penalised normal matrix
    noise: Array  # (nodes,), the variance about the profile
    penalty: Array  # (nodes, terms), for the next fit


@cache
def _exponents(rank: int) -> Indices:
    """The cubic's terms, ordered so that those of fewer coordinates come first."""
    return np.array([powers[::-1] for powers in product(range(4), repeat=rank) if sum(powers) < 4])


def term_count(rank: int) -> int:
    return len(KNOTS) + len(_exponents(rank))


def basis(u: Array) -> Array:
    """Return the terms (nodes, terms, runs) at active coordinates (nodes, r, runs)."""
    terms = np.ones((len(u), term_count(u.shape[1]), u.shape[2]))
    terms[:, : len(KNOTS)] = np.tanh((u[:, :1] - KNOTS) / WIDTH)
    for row, powers in enumerate(_exponents(u.shape[1]), len(KNOTS)):
        for axis in np.repeat(range(len(powers)), powers):
            terms[:, row] *= u[:, axis]
    return terms


def slopes(terms: Array, coefficients: Array, rank: int) -> Array:
    """Return the profile's derivative along each coordinate, (nodes, r, runs)."""
    powers, knots = _exponents(rank), len(KNOTS)
    lowered = (powers[:, None] - np.eye(rank)[:, None, None] == powers).all(axis=3)
    derived = np.einsum("nt,rts->nrs", coefficients[:, knots:], lowered * powers.T[:, :, None])
    slope = derived @ terms[:, knots:]
    slope[:, :1] += coefficients[:, None, :knots] @ (1 - terms[:, :knots] ** 2) / WIDTH
    return slope


def first(z: Array, y: Array) -> Fit:
    """Fit one direction to each row of y. Both z (runs, d) and y (nodes, runs) are centred."""
    inputs = z.shape[1]
    linear = y @ np.linalg.pinv(z).T
    # An even function has no linear trend, so start from its curvature if that explains more.
    curved = _most_curved(z, y, np.eye(inputs))
    square = (curved @ z.T) ** 2
    square -= square.mean(axis=1, keepdims=True)
    explained = np.sum(square * y, axis=1) ** 2 / (np.sum(square**2, axis=1) + 1e-30)
    even = explained > np.sum((linear @ z.T) ** 2, axis=1)
    start = np.where(even[:, None], curved, linear)[:, None]
    return _better(_plane(z, y, linear), _refine(z, y, start, np.eye(inputs) / inputs))


def widen(z: Array, y: Array, fit: Fit, rank: int, usual: Array) -> Fit:
    """Add directions, up to `rank`, at the nodes where they lower the cross-validation error.

    `usual` (d, d) is the prior covariance of a unit direction.
    """
    best = fit
    for _ in range(rank - 1):
        q = np.linalg.qr(_flip(fit.directions))[0]
        across = np.eye(len(usual)) - q @ _flip(q)
        new = _most_curved(z, fit.residual, across @ usual @ across)
        fit = _refine(z, y, np.concatenate([fit.directions, new[:, None]], axis=1), usual)
        more = fit.coefficients.shape[1] - best.coefficients.shape[1]
        padded = best._replace(
            directions=np.pad(best.directions, ((0, 0), (0, 1), (0, 0))),
            coefficients=np.pad(best.coefficients, ((0, 0), (0, more))),
        )
        # A direction must earn its place, and not merely polish a fit that is all but exact.
        best = _better(padded, fit, margin=0.2 * best.score + 1e-5 * len(z))
    return best


def _plane(z: Array, y: Array, gradient: Array) -> Fit:
    """Return the linear map as a ridge: the fallback where runs are too few for more."""
    w = _normalised(z, gradient[:, None])
    coefficients, residual = np.zeros((len(y), term_count(1))), y - gradient @ z.T
    coefficients[:, len(KNOTS) + 1] = (gradient @ z.T).std(axis=1)
    score = np.sum(residual**2, axis=1) / (1 - (z.shape[1] + 1) / len(z)) ** 2
    return Fit(w, coefficients, residual, score)


def _normalised(z: Array, w: Array) -> Array:
    w = np.where(w.any(axis=2, keepdims=True), w, 1.0)  # any direction will do for a constant
    return w / (w @ z.T).std(axis=2, keepdims=True)


def _most_curved(z: Array, y: Array, metric: Array) -> Array:
    """Return the principal Hessian direction of each row of y, by power iteration."""
    curvature = metric @ ((z.T * y[:, None]) @ z)
    v = metric @ np.cos(np.arange(z.shape[1]))[:, None]
    for _ in range(12):
        v = curvature @ v
        v /= np.linalg.norm(v, axis=1, keepdims=True) + 1e-300
    return v[..., 0]


def _refine(z: Array, y: Array, w: Array, usual: Array) -> Fit:
    """Turn the directions and refit the profiles in turn, until each node stops improving."""
    (nodes, rank, inputs), precision = w.shape, np.linalg.inv(usual)
    now = _profile(z, y, w, np.full((nodes, term_count(rank)), 0.1), rank * inputs / 2)
    best, active = Fit(*map(np.copy, now.fit)), np.arange(nodes)
    for step in range(MOST_STEPS):
        w, turned = _turn(z, now, precision)
        # Where the last step made things worse, go back half way.
        overshot = now.fit.score > 1.2 * best.score[active]
        w[overshot] = (now.fit.directions + best.directions[active])[overshot] / 2
        before, now = now.fit.score, _profile(z, y[active], w, now.penalty, turned)
        # The first score rests on a guess of how many unknowns the directions take.
        wins = (now.fit.score < best.score[active]) | (step == 0)
        for kept, new in zip(best, now.fit, strict=True):
            kept[active[wins]] = new[wins]
        going = (abs(now.fit.score - before) > 0.02 * before + 1e-8 * len(z)) | (step < 2)
        if not going.any():
            break
        active = active[going]
        now = _Profile(Fit(*(a[going] for a in now.fit)), *(a[going] for a in now[1:]))
    return best


def _profile(z: Array, y: Array, w: Array, penalty: Array, turned: float | Array) -> _Profile:
    """Fit the coefficients, and their penalties by MacKay's fixed point.

    `turned` is the effective number of unknowns that the directions have taken.
    """
    w, runs, families = _normalised(z, w), len(z), _families(w.shape[1])
    widest = np.r_[[STEP_VARIANCE] * len(KNOTS), TERM_VARIANCE[_exponents(w.shape[1]).sum(axis=1)]]
    terms = basis(w @ z.T)
    gram, pull = terms @ _flip(terms), terms @ y[..., None]
    for _ in range(2):
        inverse = np.linalg.inv(gram + penalty[:, None] * np.eye(len(families)))
        c = (inverse @ pull)[..., 0]
        residual = y - (c[:, None] @ terms)[:, 0]
        used = 1 - penalty * np.einsum("nii->ni", inverse)
        unknowns, squares = used.sum(axis=1) + turned, np.sum(residual**2, axis=1)
        noise = squares / np.maximum(runs - unknowns, 0.1 * runs) + 1e-14
        ratio = (used @ families + 1e-3) / (c**2 @ families + 1e-12)
        penalty = np.clip(noise[:, None] * np.maximum(ratio, 1 / widest), 1e-7, 1e7)
    score = squares / np.maximum(1 - CHARGE * unknowns / runs, 1e-4) ** 2
    return _Profile(Fit(w, c, residual, score), terms, inverse, noise, penalty)


def _turn(z: Array, now: _Profile, precision: Array) -> tuple[Array, Array]:
    """Take a Gauss-Newton step in each direction; also return the unknowns that this takes."""
    w, residual, terms = now.fit.directions.copy(), now.fit.residual, now.terms
    slope, turned = slopes(terms, now.fit.coefficients, w.shape[1]), np.zeros(len(w))
    for axis in range(w.shape[1]):
        old, jacobian = w[:, axis, :, None], slope[:, axis, None] * z.T
        shared = jacobian @ _flip(terms)
        absorbed = shared @ now.inverse  # the part of a turn that refitting the profile undoes
        normal = jacobian @ _flip(jacobian) - absorbed @ _flip(shared)
        length = _flip(old) @ old
        prior = precision * (now.noise[:, None, None] / length)
        total = normal + prior
        # A direction's length means nothing, so it is held.
        total += old * (_flip(old) * np.einsum("nii->n", total)[:, None, None] / length)
        covariance = np.linalg.inv(total)
        turn = _flip(covariance @ (jacobian @ residual[..., None] - prior @ old))
        residual = residual - (turn @ jacobian - turn @ absorbed @ terms)[:, 0]
        turned += np.einsum("nij,nij->n", covariance, normal)
        w[:, axis] += turn[:, 0]
    return w, turned


def _families(rank: int) -> Array:
    """Which terms share a penalty: the steps, and those of one degree and one last coordinate."""
    powers = _exponents(rank)
    last = np.max((powers > 0) * np.arange(rank), axis=1)
    family = np.r_[np.full(len(KNOTS), -1), 4 * last + powers.sum(axis=1)]
    return np.equal.outer(family, family).astype(float)


def _better(a: Fit, b: Fit, margin: float | Array = 0.0) -> Fit:
    wins = b.score + margin < a.score
    return Fit(*(np.where(wins, new.T, old.T).T for old, new in zip(a, b, strict=True)))


def _flip(matrices: Array) -> Array:
    return matrices.swapaxes(1, 2)
