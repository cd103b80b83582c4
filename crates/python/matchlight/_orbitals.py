"""Wavefunctions at any points."""

import os
from functools import partial
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import Path
from ._errors import InputError, noted
from ._keywords import Bands, check, options

Values = NDArray[np.complex64]


class Orbitals:
    """A band of an ES-HDF, WAVECAR, CHGCAR, cube or XSF file, or else of the built-in crystal, held on the GPU.

    >>> crystal = ml.Orbitals(band=0)
    >>> crystal.evaluate(np.zeros((7, 3))).shape
    (7,)
    >>> value, gradient, laplacian = crystal.derivatives([0, 0, 0])
    >>> bool(value.real > 1 > laplacian.real), gradient.shape
    (True, (3,))

    The keywords are the flags of `matchlight orbital`, and count from 0. With `bands=N`, it holds so many from `band`
    on, and results get an axis for them after the points' axes.
    """

    def __init__(self, path: Path | None = None, **keywords: Unpack[Bands]) -> None:
        check(keywords, Bands.__optional_keys__)
        self._native = noted(_native.Orbitals.open(path, options(keywords)))
        self._path, self._keywords = path and os.path.abspath(path), keywords

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Orbitals, **self._keywords), (self._path,)

    @property
    def error(self) -> float | None:
        """An estimate of the largest error in value, as a share of the RMS. A file of samples has none."""
        return self._native.error()

    def _at(self, points: ArrayLike, parts: int) -> Values:
        places = np.require(points, np.float64, ["C", "A"])
        if places.shape[-1:] != (3,):
            raise InputError(f"points of shape {places.shape} have no x, y and z. Give them as (N, 3).")
        numbers = noted(self._native.evaluate(places.reshape(-1, 3), parts > 1))
        bands = self._keywords.get("bands")
        return numbers.view(np.complex64).reshape(*places.shape[:-1], *([] if bands is None else [bands]), parts)

    def evaluate(self, points: ArrayLike) -> Values:
        """The values at points of shape (..., 3) in bohr, with the phase and norm that the file has."""
        return self._at(points, 1)[..., 0]

    def derivatives(self, points: ArrayLike) -> tuple[Values, Values, Values]:
        """The values, the gradients and the Laplacians at those points."""
        parts = self._at(points, 5)
        return parts[..., 0], parts[..., 1:4], parts[..., 4]
