"""Splits a recipe's run into files, frames or tiles, which are run in turn or by Dask."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from . import _native
from ._arrays import PLAIN, Axes, ChannelAxis, Path, as_array, as_bytes, axes_of, frames_and_size, paths_in
from ._errors import InputError

# A part's packed objects, and its notes.
Part = tuple[bytes, list[str]]
Outcome = tuple[_native.Objects, list[str]]


def run_files(recipe: _native.Recipe, paths: list[Path], folder: str, skips_errors: bool) -> Part:
    return recipe.run_part(paths, folder, skips_errors)


def run_frames(recipe: _native.Recipe, pixels: Any, axes: Axes, alpha: bool) -> Part:
    return recipe.run_part(as_bytes(as_array(pixels), axes, alpha), "", False)


def run_tile(mosaic: _native.Mosaic, pixels: Any, axes: Axes, alpha: bool, index: int) -> Part:
    return mosaic.run_tile(index, as_bytes(as_array(pixels), axes, alpha))


def is_dask(array: Any) -> bool:
    return hasattr(array, "__dask_graph__") and array.__dask_graph__() is not None


def cut(array: Any, axes: Axes, frame: int, tile: list[int] | None = None) -> Any:
    """One frame or a tile of it, with all its axes and none of it loaded."""
    index = [slice(frame, frame + 1)] * axes.is_stack
    index += [slice(None)] * 2 if tile is None else [slice(tile[1], tile[3]), slice(tile[0], tile[2])]
    if axes.channel is not None:
        index.insert(len(array.shape) + axes.channel, slice(None))
    return array[tuple(index)]


@dataclass
class Work:
    recipe: _native.Recipe
    scheduler: Any
    tile: int | None
    overlap: int | None
    skips_errors: bool
    alpha: bool

    def run(self, pictures: Any, channel_axis: ChannelAxis) -> tuple[Outcome, Axes]:
        paths = paths_in(pictures)
        if paths is not None:
            return self.on_files(paths), PLAIN
        array = pictures if hasattr(pictures, "shape") else as_array(pictures)
        axes = axes_of(tuple(array.shape), channel_axis)
        return self.on_array(array, axes), axes

    def asks_for_tiles(self) -> bool:
        return self.tile is not None or self.overlap is not None

    def on_files(self, paths: list[Path]) -> Outcome:
        if self.asks_for_tiles():
            raise InputError("only an array is searched in tiles. Open the file as a Dask or Zarr array.")
        if self.scheduler is None:
            return self.recipe.run(paths, self.skips_errors)
        groups, notes = self.recipe.split(paths)
        parts = self.by_dask(run_files, self.recipe, [(group, os.getcwd(), self.skips_errors) for group in groups])
        return self.joined(parts, notes)

    def on_array(self, array: Any, axes: Axes) -> Outcome:
        frames, size = frames_and_size(array.shape, axes)
        if self.scheduler is not None and not is_dask(array):
            import dask.array

            array = dask.array.from_array(array, name=False)  # type: ignore[no-untyped-call]
        if frames and (self.asks_for_tiles() or _native.Mosaic.is_needed(size)):
            mosaic = _native.Mosaic(self.recipe, size, self.tile, self.overlap)
            return self.joined([self.in_tiles(mosaic, array, axes, frame) for frame in range(frames)], [])
        if not is_dask(array):
            return self.recipe.run(as_bytes(as_array(array), axes, self.alpha), self.skips_errors)
        is_split = frames > 1 and self.recipe.takes_frames_singly()
        pieces = [cut(array, axes, frame) for frame in range(frames)] if is_split else [array]
        return self.joined(self.by_dask(run_frames, self.recipe, [(piece, axes, self.alpha) for piece in pieces]), [])

    def in_tiles(self, mosaic: _native.Mosaic, array: Any, axes: Axes, frame: int) -> Part:
        # A slice of a Zarr array is read at once, so each is cut only when its turn comes.
        tasks = ((cut(array, axes, frame, tile), axes, self.alpha, index) for index, tile in enumerate(mosaic.tiles()))
        if is_dask(array):
            parts = self.by_dask(run_tile, mosaic, list(tasks))
        else:
            parts = [run_tile(mosaic, *task) for task in tasks]
        return mosaic.merge([packed for packed, _ in parts])[0], [note for _, notes in parts for note in notes]

    def by_dask(self, function: Callable[..., Part], shared: object, tasks: list[tuple[Any, ...]]) -> list[Part]:
        from dask.base import compute
        from dask.delayed import delayed

        # As a task of its own, a recipe goes to each worker once.
        shared = delayed(shared, traverse=False, pure=False)
        calls = [delayed(function, pure=False)(shared, *task) for task in tasks]
        return list(compute(*calls, scheduler=self.scheduler))  # type: ignore[no-untyped-call]

    def joined(self, parts: list[Part], notes: list[str]) -> Outcome:
        objects, last_notes = _native.Objects.join(self.recipe, [packed for packed, _ in parts])
        return objects, list(dict.fromkeys([*notes, *(note for _, own in parts for note in own), *last_notes]))
