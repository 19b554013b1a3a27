"""Taps and averaged paint, first as bare samples and then with the prior at each."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fusion_core.arrays import Array, Indices
from fusion_core.calibrated.chart import Located
from fusion_core.calibrated.features import describe
from fusion_core.calibrated.kernel import Parameters, Places
from fusion_core.calibrated.rows import Rows
from fusion_core.calibrated.shock import Alignment
from fusion_core.calibrated.sites import Grid, sample
from fusion_core.surface.skin import Skin

TAP = -1
# Cell values give the CFD at a point to about this share of their spread round it.
PLACING = 0.3


@dataclass(frozen=True)
class Samples(Rows):
    """Measured Cp with the CFD's at the same points. `source` numbers the paint, or is TAP."""

    cp: Array
    noise: Array  # variance
    source: Indices
    camera: Array  # coordinates in which a paint's bias is smooth, in reference chords
    cfd: Array
    where: Located


def make_samples(
    grid: Grid, skin: Skin, where: Located, cp: Array, noise: Array, source: int
) -> Samples:
    weights = grid.interpolation(where)
    if not grid.section:
        noise = noise + PLACING**2 * grid.cp[weights.indices].reshape(len(cp), -1).var(axis=1)
    # A wing's two skins differ in temperature, but not independently.
    camera = np.hstack([skin.points / skin.chord, 0.5 * skin.normals])
    return Samples(cp, noise, np.full(len(cp), source), camera, weights @ grid.cp, where)


@dataclass(frozen=True)
class Readings(Rows):
    cp: Array
    noise: Array
    source: Indices
    camera: Array
    places: Places

    @classmethod
    def of(cls, samples: Samples, shocks: Alignment) -> Readings:
        places = describe(samples.where, samples.cfd, shocks)
        return cls(samples.cp, samples.noise, samples.source, samples.camera, places)

    @property
    def residual(self) -> Array:
        return self.cp - self.places.mean

    def blur(self, parameters: Parameters) -> Array:
        return (self.source != TAP) * self.places.blur(parameters)

    def some(self, count: int) -> Indices:
        """A sample. The body's sites are few and large, so each has a better chance."""
        places = self.places
        return sample(places.position, places.normals, 1 + 2 * places.features["body"], count)
