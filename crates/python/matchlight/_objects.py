"""Lists of objects, and the recipes that give them."""

import base64
from functools import cached_property
from typing import Any, Unpack

import numpy as np

from . import _native, _parts
from ._arrays import PLAIN, Array, Axes, ChannelAxis, Path, Pictures, give, listed, take
from ._errors import Error, noted, warn
from ._keywords import Reading, check, options
from ._table import Table, as_columns

# A notebook is given no larger picture than this.
LONGEST_SIDE_SHOWN = 1400


class Objects(Table):
    """What was found: a row for each object, frame by frame and best first. The columns are the command line's.

    >>> found = ml.blobs(ml.sample("coins"), min_area=500, measure=True, keep={"area": (None, 5000)})
    >>> len(found), found["area"][:3], found.labels.shape
    (23, array([2459, 1687, 1631]), (303, 384))
    >>> float(found.to_pandas()["diameter"].median().round())
    43.0

    A notebook shows it as the marked picture. It can be pickled.

    Attributes:
        notes: What the call that found them has given to `warnings`.
    """

    def __init__(self, native: _native.Objects, notes: list[str], is_stack: bool) -> None:
        self._native, self.notes, self._is_stack = native, notes, is_stack

    def __reduce__(self) -> tuple[Any, ...]:
        return Objects, (self._native, self.notes, self._is_stack)

    @cached_property
    def _columns(self) -> dict[str, Array]:
        return as_columns(self._native.table("objects"))

    def __len__(self) -> int:
        return self._native.rows()

    @cached_property
    def labels(self) -> Array:
        """Each object's `id` on its outline or else its box, and 0 elsewhere. A stack gives a stack."""
        return take(noted(self._native.labels()), Axes(self._is_stack))

    @property
    def range(self) -> tuple[int, int]:
        """The least and the most objects that there may be. They differ if the count is uncertain."""
        return self._native.count_range()

    @property
    def recipe(self) -> "Recipe":
        """The search with its examples and corrections, to be saved or run on other pictures."""
        return Recipe(self._native.recipe())

    def counts(self) -> Table:
        """A row for each frame, kind, zone and class, zeros included, as from `--counts --ranges`.

        >>> zones = {"top": (0, 0, 384, 90), "rest": (0, 90, 384, 213)}
        >>> ml.find(ml.sample("coins"), boxes=[(182, 102, 48, 46)], zones=zones).counts()["count"]
        array([ 6, 18])
        """
        return Table(self._native.table("counts"))

    def summary(self) -> Table:
        """A row for each track, with its length and speed, as from `--summary`."""
        return Table(self._native.table("tracks"))

    def with_rejected(self) -> Table:
        """The rows, and those that corrections have rejected, as from `--rejected`."""
        return Table(self._native.table("rejected"))

    def annotate(self, frame: int = 0, zoom: int = 1) -> Array:
        """One frame with its objects and zones drawn on it, as 8-bit RGB."""
        return take(noted(self._native.annotate(frame, zoom)))

    def save_rois(self, path: Path) -> None:
        """Saves the outlines, or else the boxes, as GeoJSON (.geojson) or as ImageJ's set (.zip)."""
        noted(self._native.save_rois(path))

    def _heading(self) -> str:
        (least, most), frames = self.range, self._native.frames()
        doubt = f" (from {least} to {most})" if least < most else ""
        return f"{len(self)} object{'s' * (len(self) != 1)}{doubt}" + f" in {frames} frames" * (frames != 1)

    def _repr_png_(self) -> bytes | None:
        try:
            picture = self.annotate()
        except Error:
            return None
        step = -(-max(picture.shape) // LONGEST_SIDE_SHOWN)
        if step > 1:
            starts = [np.arange(0, side, step) for side in picture.shape[:2]]
            sums = np.add.reduceat(np.add.reduceat(picture, starts[0], 0, np.uint16), starts[1], 1, np.uint32)
            picture = (sums // step**2).astype(np.uint8)
        return noted(_native.encode_png(give(picture)[0]))

    def _repr_html_(self) -> str | None:
        png = self._repr_png_()
        if png is None:
            return None
        caption = self._heading() + ", of which the first is shown" * (self._native.frames() > 1)
        source = "data:image/png;base64," + base64.b64encode(png).decode()
        return f'<p>{caption}</p><img alt="The marked picture" src="{source}">'


def objects_of(outcome: tuple[_native.Objects, list[str]], axes: Axes) -> Objects:
    native, notes = outcome
    if notes:
        warn(notes)
    return Objects(native, notes, axes.is_stack)


class Recipe:
    """Steps that lead from a picture to its objects, as the window saves them. `Objects.recipe` gives one too.

    >>> coins = ml.sample("coins")
    >>> ml.find(coins, boxes=[(182, 102, 48, 46)]).recipe.save("count.toml")
    >>> len(ml.Recipe.open("count.toml").run(coins[:, ::-1]))
    24

    It can be pickled. The files that it names, such as its example's, are read wherever it is run.
    """

    def __init__(self, native: _native.Recipe) -> None:
        if not isinstance(native, _native.Recipe):
            raise TypeError("a recipe comes from `Recipe.open(path)` or from `Objects.recipe`.")
        self._native = native

    @staticmethod
    def open(path: Path) -> "Recipe":
        """Reads a recipe file of any version."""
        return Recipe(_native.Recipe.open(path))

    def __reduce__(self) -> tuple[Any, ...]:
        return Recipe, (self._native,)

    def __repr__(self) -> str:
        return f"<Recipe: {', '.join(self._native.step_names())}>"

    def save(self, path: Path) -> None:
        """Saves it, with what it has learned, for the window and `matchlight run`."""
        noted(self._native.save(path))

    def _reading(self, given: Reading) -> _native.Recipe:
        check(given, Reading.__optional_keys__)
        return self._native.reading(options(given)) if given else self._native

    def run(
        self,
        pictures: Pictures | None = None,
        *,
        scheduler: Any = None,
        tile: int | None = None,
        overlap: int | None = None,
        skip_errors: bool = False,
        alpha: bool = False,
        channel_axis: ChannelAxis = "auto",
        **reading: Unpack[Reading],
    ) -> Objects:
        """The objects of its last match or blobs step, as from `matchlight run`.

        An array that is past the limits of one image is searched tile by tile, and each object is counted once. It may
        be anything with a shape and slices, such as a Dask or Zarr array or a memory map, and is never loaded whole.

        >>> recipe = ml.find(ml.sample("coins"), boxes=[(182, 102, 48, 46)]).recipe
        >>> len(recipe.run(np.tile(ml.sample("coins"), 4), tile=500))
        96

        Args:
            pictures: An array or paths to put in the scene's place. Without any, it runs on its own.
            scheduler: A Dask `Client`, or a scheduler's name, that files, frames and tiles are spread over. A Dask
                array always goes through Dask.
            tile: The side of a tile in pixels, usually 4096. Giving it has any array go by tiles.
            overlap: How far each tile reaches into its neighbours. It must exceed the largest object, and is 256 or
                twice the template's diagonal unless given.
            skip_errors: Leaves out a picture that fails, with a note, and goes on.
            alpha: Says that the last of an array's two or four channels is alpha.
            channel_axis: The axis of an array's channels, or None if it has none.
            reading: `channels`, `depth` and `pixel_size` replace the recipe's.
        """
        native = self._reading(reading)
        if pictures is None:
            return objects_of(native.run(None, skip_errors), PLAIN)
        work = _parts.Work(native, scheduler, tile, overlap, skip_errors, alpha)
        return objects_of(*work.run(listed(pictures), channel_axis))

    def image(
        self,
        pictures: Pictures | None = None,
        step: str | None = None,
        *,
        alpha: bool = False,
        channel_axis: ChannelAxis = "auto",
        **reading: Unpack[Reading],
    ) -> Array:
        """The image of the named step, or else of the last, as from `matchlight run -o`. A match gives its scores."""
        given, axes = (None, PLAIN) if pictures is None else give(pictures, channel_axis, alpha)
        return take(noted(self._reading(reading).image(given, step)), axes)
