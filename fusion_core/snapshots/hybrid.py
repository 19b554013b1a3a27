"""The hybrid as a method. Its residual is the calibrated method's model of the CFD's error."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix, hstack, identity, vstack

from fusion_core.arrays import Array
from fusion_core.calibrated import calibrated_method
from fusion_core.case import Case
from fusion_core.errors import InputError
from fusion_core.inference.balance import Balance, make_balance
from fusion_core.inference.field import Field
from fusion_core.inference.hybrid import learn, posterior
from fusion_core.inference.priors import Steered
from fusion_core.methods import Method, fixed_method
from fusion_core.options import SnapshotOptions
from fusion_core.snapshots.placing import at_taps

TAP_SIGMA = 0.005
# Enough of the paint to place a field in the basis. The sigma allows for the paint's bias.
PAINT_CELLS, PAINT_SIGMA = 200, 0.05
MAX_ENTRIES = 400_000_000  # cells times readings


def hybrid_method(case: Case, snapshots: Array, options: SnapshotOptions) -> Method:
    if case.taps is not None and not case.paints:
        case = calibrated_method(case, options).case  # without its faulty taps
    areas = case.surface.areas
    learned = learn(snapshots, case.cp, areas, **options.basis(areas))
    unread = calibrated_method(replace(case, paints=(), taps=None), options)
    residual = unread.prior(make_balance(None, None), np.empty((len(areas), 0)))[0]
    seen, readings, noise = _readings(case)
    cross = np.empty(seen.shape)
    for start in range(0, len(readings), 64):
        cross[:, start : start + 64] = residual.times(seen[:, start : start + 64].toarray())
    field, in_basis, details = posterior(learned, residual, seen, readings, noise, cross)
    details["snapshots"] = snapshots.shape[1]

    if case.paints:
        # Paint resolves far more than any basis and has errors of its own, so the campaign's
        # best field takes the place of the CFD, and the calibrated method does the rest.
        painted = calibrated_method(replace(case, cp=in_basis), options)

        def prior(balance: Balance, H: Array) -> tuple[Field, Array, dict[str, Any]]:
            field, cross, entries = painted.prior(balance, H)
            return field, cross, entries | details

        return Method("hybrid", replace(painted.case, cp=case.cp), prior, checks_balance=True)

    def after(H: Array, z: Array, variance: Array) -> Field:
        """Loads weigh the centres too: the moment says much about where a shock is."""
        if not len(z):
            return field
        both = hstack([seen, csr_matrix(H)]).tocsc(), np.r_[readings, z], np.r_[noise, variance]
        return posterior(learned, residual, *both, np.hstack([cross, residual.times(H)]))[0]

    return fixed_method("hybrid", case, Steered(**vars(field), after=after), details)


def _readings(case: Case) -> tuple[Any, Array, Array]:
    """A sparse (n, t) operator, with the readings and their noise variances."""
    areas, cells = case.surface.areas, identity(len(case.cp), format="csr")
    rows: list[tuple[Any, Array, Array]] = [(cells[:0], np.empty(0), np.empty(0))]
    for name, source in case.sources.items():
        if name != "taps":
            covered = np.cumsum(areas * ~source.gap)
            marks = covered[-1] * (np.arange(PAINT_CELLS) + 0.5) / PAINT_CELLS
            some = np.unique(np.searchsorted(covered, marks))
            rows.append((cells[some], source.cp[some], np.full(len(some), PAINT_SIGMA)))
    if case.taps is not None:
        taps = case.taps.taps
        sigma = np.nan_to_num(taps.sigma, nan=TAP_SIGMA)
        rows.append((at_taps(case.surface, case.skin, case.taps), taps.cp, sigma))
    where, readings, sigmas = zip(*rows, strict=True)
    seen = vstack(where).T.tocsc()
    if seen.shape[0] * seen.shape[1] > MAX_ENTRIES:
        raise InputError(
            f"The hybrid takes up to {MAX_ENTRIES:,} cells times readings, and this is "
            f"{seen.shape[0]:,} times {seen.shape[1]:,}; use the calibrated method."
        )
    return seen, np.concatenate(readings), np.concatenate(sigmas) ** 2
