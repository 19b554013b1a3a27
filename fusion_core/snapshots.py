"""fuse_with_snapshots(): the methods that learn from the fields of other conditions."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import identity, vstack

from fusion_core import io
from fusion_core.arrays import Array
from fusion_core.case import Case
from fusion_core.errors import InputError
from fusion_core.fusion import File, Paints, Prepared, read_case
from fusion_core.inference.balance import Balance, Loads, make_balance
from fusion_core.inference.cpod import cpod_bounds
from fusion_core.inference.field import Field
from fusion_core.inference.gappy import gappy_pod
from fusion_core.inference.pod import as_snapshots
from fusion_core.inference.priors import Steered, low_rank
from fusion_core.methods import Method
from fusion_core.options import SnapshotOptions, split_settings, without_basis
from fusion_core.result import Fusion
from fusion_core.surface.mesh import Surface
from fusion_core.surface.pressure import read_cp
from fusion_core.surface.skin import Skin
from fusion_core.surface.taps import Taps
from fusion_core.surface.transfer import OFF_SURFACE


def fuse_with_snapshots(
    snapshots: Array | Sequence[Surface | File],
    cfd: Surface | File,
    psp: Paints = None,
    taps: Taps | File | None = None,
    *,
    load: Loads | None = None,
    offset: Loads | None = None,
    **settings: Any,
) -> Fusion:
    """As `fuse`, by the method "hybrid" (the default), "cpod" or "gappy".

    The snapshots are an (n, q) array on the CFD's cells, or surfaces or files that hold Cp. They
    are used as given, so leave out this run's own measurement unless the method is CPOD.
    """
    make_balance(load, offset)
    options = split_settings(settings, snapshots=True)[1]
    assert isinstance(options, SnapshotOptions)
    case = read_case(cfd, psp, taps, **without_basis(settings))[0]
    if not isinstance(snapshots, np.ndarray):
        snapshots = np.array([_column(case, one, options) for one in snapshots], ndmin=2).T
    fields = as_snapshots(snapshots, len(case.surface))
    method = {"cpod": _cpod, "gappy": _gappy}[options.method]
    return Prepared(method(case, fields, options), options).fuse(load, offset)


def onto(target: Surface, source: Surface, cp: Array, chord: float) -> Array:
    """Carry values from one mesh of a model to another."""
    if len(target) == len(source) and np.array_equal(target.centroids, source.centroids):
        return cp
    if target.dimension != source.dimension or (
        abs(target.bounds - source.bounds).max() > OFF_SURFACE * np.ptp(target.bounds, axis=0).max()
    ):
        raise InputError("The solutions are not all of one model: their meshes differ in extent.")
    here, there = (Skin(mesh.centroids, mesh.normals, chord) for mesh in (target, source))
    return there.interpolation(here, section=target.dimension == 1) @ cp


def _column(case: Case, given: Surface | File, options: SnapshotOptions) -> Array:
    if not isinstance(given, Surface):
        if not isinstance(given, str | os.PathLike):
            raise InputError("Give the snapshots as one (n, q) array, or as surfaces or files.")
        given = io.read_surface(given, zones=options.cfd_zones)
    cp = read_cp(given, options.cfd_array, what="snapshot", freestream=options.cfd_freestream)
    return onto(case.surface, given, cp, case.frame.chord)


def _cpod(case: Case, snapshots: Array, options: SnapshotOptions) -> Method:
    """Sigma is the spread over draws of theta. The loads are met exactly, whatever their sigma."""
    basis = options.basis(case.surface.areas)
    before = low_rank((case.cp + case.measured.cp) / 2, np.zeros((len(case.cp), 0)))

    def prior(balance: Balance, H: Array) -> tuple[Field, Array, dict[str, Any]]:
        found = cpod_bounds(snapshots, case.cp, case.measured.cp, H, balance.pressure_part, **basis)
        field = Steered(**vars(before), after=lambda *_: low_rank(found.field, found.root))
        return field, 0 * H, {"snapshots": snapshots.shape[1], "modes": found.rank}

    return Method("cpod", case, prior, checks_balance=False)


def _gappy(case: Case, snapshots: Array, options: SnapshotOptions) -> Method:
    """Regularised, on the taps and every painted cell. The loads are met exactly."""
    cells = identity(len(case.cp), format="csr")
    painted = [source for name, source in case.sources.items() if name != "taps"]
    rows = [(cells[~source.gap], source.cp[~source.gap]) for source in painted]
    if case.taps is not None:
        at_taps = case.skin.interpolation(case.taps.skin, section=case.surface.dimension == 1)
        rows.append((at_taps, case.taps.taps.cp))
    if not rows:
        raise InputError("Gappy POD needs taps or paint to fit.")
    where, readings = zip(*rows, strict=True)
    basis = options.basis(case.surface.areas)
    fit = gappy_pod(snapshots, vstack(where), np.concatenate(readings), **basis)

    def after(H: Array, z: Array, noise: Array) -> Field:
        met = fit.meeting(H, z)
        return low_rank(met.field, met.root)

    field = Steered(**vars(low_rank(fit.field, fit.root)), after=after)
    details = {"snapshots": snapshots.shape[1], "modes": fit.rank, "ridge": fit.ridge}
    return Method("gappy", case, lambda _, H: (field, field.times(H), details), False)
