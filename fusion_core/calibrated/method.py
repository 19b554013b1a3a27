"""The calibrated method, step by step: align, estimate, condition."""

from __future__ import annotations

from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from fusion_core.arrays import Array, Indices, Mask
from fusion_core.calibrated.cells import cell_field
from fusion_core.calibrated.chart import Chart, Located, make_chart
from fusion_core.calibrated.estimate import FIXED, Readings, check_parameters, estimate
from fusion_core.calibrated.faults import faulty_taps
from fusion_core.calibrated.features import describe
from fusion_core.calibrated.kernel import Parameters
from fusion_core.calibrated.paint import Sites, cfd_at, mismatch, paint_sites, with_paint_features
from fusion_core.calibrated.posterior import given_paint, prior_belief
from fusion_core.calibrated.shock import Alignment, align
from fusion_core.calibrated.sites import boxes, merged, sample
from fusion_core.case import Case
from fusion_core.methods import Method, fixed_method
from fusion_core.options import Options

SPACING = 0.005  # of the sites at which the field is solved, in local chords
ESTIMATE_FROM = 700  # paint sites, and as many taps
BIAS_FROM = 1800
NAMED_OUTLIERS = 1000


def calibrated_method(case: Case, options: Options) -> Method:
    given = dict(options.parameters)
    if options.length_scale:
        given["broad_length"] = options.length_scale / case.frame.chord
    check_parameters(given)
    chart, table = make_chart(case)
    paints = [paint_sites(paint, case, chart) for paint in case.paints]
    taps = None
    if case.taps is not None:
        taps = _tap_sites(case, chart, {**FIXED, **given}["tap_sigma"])
        # Faults would bend the alignment and swell the variances, so most are sought first.
        _, _, read = _aligned(chart, table, [], taps)
        faulty = faulty_taps(prior_belief(read.places, _estimate(None, read, given)[0]), read)
        case = _without(case, faulty)
        taps = _tap_sites(case, chart, {**FIXED, **given}["tap_sigma"])

    shocks, painted, read = _aligned(chart, table, paints, taps)
    cells = chart.locate(case.surface.centroids, case.surface.normals)
    group = boxes(cells, SPACING)
    where, mean = merged(cells, group, case.surface.areas)
    site_cfd = mean @ case.cp
    places = describe(where, site_cfd, shocks)
    everywhere = places if read is None else places.joined(read.places)
    if painted is not None:
        rough = mismatch(painted.places, painted.residual, painted.noise)
        everywhere = with_paint_features(everywhere, painted.places, rough)
        painted = replace(
            painted,
            places=replace(painted.places, features={**painted.places.features, "mismatch": rough}),
        )
        if read is not None:
            read = replace(read, places=everywhere[np.arange(len(places), len(everywhere))])
    parameters, doubt = _estimate(painted, read, given)

    details: dict[str, Any] = {"parameters": parameters, "parameter_log_sigmas": doubt}
    if painted is None:
        belief = prior_belief(everywhere, parameters)
    else:
        belief, errors = given_paint(everywhere, painted, _some(painted, BIAS_FROM), parameters)
        details["paint"] = [_paint_report(*each) for each in zip(paints, errors, strict=True)]
    conditioned = None
    if read is not None:
        at_taps = belief[len(places) :]
        faulty = faulty_taps(at_taps, read)
        case, at_taps, read = _without(case, faulty), at_taps[~faulty], read[~faulty]
        conditioned = at_taps, at_taps.read(read.cp, read.noise)
    field = cell_field(places, belief[: len(places)], conditioned, group, case.cp, site_cfd)
    return fixed_method("calibrated", case, field, details)


def _tap_sites(case: Case, chart: Chart, default: float) -> Sites:
    skin, taps = case.taps.skin, case.taps.taps
    noise = np.where(np.isnan(taps.sigma), default, taps.sigma) ** 2
    where = chart.locate(skin.points, skin.normals)
    return Sites(where, skin, taps.cp, noise, cfd_at(case, skin), default, np.zeros(0, dtype=int))


def _aligned(
    chart: Chart, table: Array, paints: list[Sites], taps: Sites | None
) -> tuple[Alignment, Readings | None, Readings | None]:
    every = paints + ([taps] if taps else [])
    if every:
        where = Located(
            *map(np.concatenate, zip(*(vars(s.where).values() for s in every), strict=True))
        )
        cp, noise = np.concatenate([s.cp for s in every]), np.concatenate([s.noise for s in every])
    else:
        where, cp, noise = (
            chart.locate(np.zeros((0, 3)), np.zeros((0, 3))),
            np.zeros(0),
            np.zeros(0),
        )
    shocks = align(chart, table, where, cp, noise)

    def readings(sites: Sites, source: int) -> Readings:
        camera = np.hstack([sites.skin.points / sites.skin.chord, 0.5 * sites.skin.normals])
        places = describe(sites.where, sites.cfd, shocks)
        return Readings(places, sites.cp, sites.noise, np.full(len(places), source), camera)

    painted = [readings(sites, k) for k, sites in enumerate(paints)]
    return shocks, reduce(Readings.joined, painted) if paints else None, taps and readings(taps, -1)


def _some(readings: Readings, count: int) -> Indices:
    return sample(readings.places.position, readings.places.normals, count)


def _estimate(
    painted: Readings | None, read: Readings | None, given: Parameters
) -> tuple[Parameters, Parameters]:
    few = [each[_some(each, ESTIMATE_FROM)] for each in (painted, read) if each is not None]
    return estimate(reduce(Readings.joined, few) if few else None, given)


def _without(case: Case, faulty: Mask) -> Case:
    if case.taps is None or not faulty.any():
        return case
    named = {case.taps.taps.names[k]: "faulty" for k in np.flatnonzero(faulty)}
    return replace(case, taps=case.taps[~faulty], taps_set_aside=case.taps_set_aside | named)


def _paint_report(sites: Sites, errors: Array) -> dict[str, Any]:
    return {
        "gain": 1 + errors[0],
        "offset": errors[1],
        "noise": sites.cell_noise,
        "outliers": len(sites.outliers),
        "outlier_cells": sites.outliers[:NAMED_OUTLIERS],
    }
