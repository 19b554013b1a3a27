"""Two forms of `Field` that several methods share."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fusion_core.arrays import Array
from fusion_core.inference.field import Field


def low_rank(mean: Array, root: Array) -> Field:
    """The field with covariance root root', for an (n, r) root."""
    return Field(
        mean,
        np.einsum("ij,ij->i", root, root),
        lambda H: root @ (root.T @ H),
        lambda count, rng: root @ rng.standard_normal((root.shape[1], count)),
    )


@dataclass(frozen=True)
class Steered(Field):
    """A field that is not one Gaussian, so it takes in loads by its own rule, `after`."""

    after: Callable[[Array, Array, Array], Field]

    def given(self, H: Array, readings: Array, noise: Array, cross: Array) -> Field:
        return self.after(H, readings, noise)
