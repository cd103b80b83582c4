"""Says what an array's axes are, and hands arrays to the extension and back without a copy."""

import os
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._errors import InputError, LimitError, warn

Array: TypeAlias = NDArray[Any]
Path: TypeAlias = str | os.PathLike[str]
Pictures: TypeAlias = ArrayLike | Path | Iterable[Path]
ChannelAxis: TypeAlias = int | Literal["auto"] | None
# The samples' bytes by frame, row, column and channel, their type, and whether there is alpha. Or else files.
Given: TypeAlias = tuple[NDArray[np.uint8], str, bool] | list[Path]
Output: TypeAlias = tuple[NDArray[np.uint64], str, tuple[int, int, int]]

MOST_CHANNELS = 4
BYTE = np.dtype(np.uint8)
TYPES = {f"{kind}{8 * size}": np.dtype(f"{kind}{size}") for kind in "ui" for size in (1, 2, 4)}
TYPES |= {"f32": np.dtype(np.float32), "f64": np.dtype(np.float64)}
CODES = {dtype: dtype.str for dtype in TYPES.values()}


class Axes(NamedTuple):
    is_stack: bool = False
    # This counts from the end, so that it holds for one frame as it does for a stack.
    channel: int | None = None
    channels: int = 1


PLAIN = Axes()


def guess_channel_axis(shape: tuple[int, ...], is_stack: bool) -> int | None:
    """The axis that a .npy file would have its channels on, with a note if it might be another."""
    if len(shape) > 2 and shape[-1] <= MOST_CHANNELS:
        return -1
    if len(shape) == 2 or (len(shape) == 3 and is_stack):
        return None
    axis = _native.channel_axis(shape)
    if axis is None and 1 < shape[0] <= MOST_CHANNELS:
        read_as, other = f"{shape[0]} frames", "channel_axis=0 if they are channels, or channel_axis=None"
    elif axis == 1:
        read_as, other = "(T, C, H, W)", "one depth at a time if the second axis is depth, or channel_axis=1"
    elif axis == 2:
        read_as, other = "one picture", "channel_axis=None if it is a stack, or channel_axis=-1"
    else:
        return axis
    warn([f"the shape {shape} is read as {read_as}. Give {other} to say so."])
    return axis


def axes_of(shape: tuple[int, ...], channel_axis: ChannelAxis, is_stack: bool = False) -> Axes:
    """With `is_stack`, one picture would make no sense."""
    count = len(shape)
    if not 2 <= count <= 4:
        raise InputError(
            f"an array of shape {shape} is no picture. Give (H, W), (H, W, C), (T, H, W) or (T, H, W, C), and choose"
            " among any other axes first."
        )
    axis = guess_channel_axis(shape, is_stack) if channel_axis == "auto" else channel_axis
    if axis is None and count < 4:
        axes = Axes(count == 3)
    elif axis is not None and count > 2 and -count <= axis < count:
        axes = Axes(count == 4, axis % count - count, shape[axis])
    else:
        raise InputError(f"channel_axis={axis} does not fit an array of shape {shape}. Name the axis of its channels.")
    if is_stack and not axes.is_stack:
        raise InputError(f"an array of shape {shape} is one picture. Give a stack, as (T, H, W) or (T, H, W, C).")
    return axes


def frames_and_size(shape: tuple[int, ...], axes: Axes) -> tuple[int, tuple[int, int]]:
    *frames, height, width = [side for axis, side in enumerate(shape, -len(shape)) if axis != axes.channel]
    return frames[0] if frames else 1, (width, height)


def paths_in(pictures: object) -> list[Path] | None:
    if isinstance(pictures, (str, os.PathLike)):
        return [pictures]
    if isinstance(pictures, (list, tuple)) and all(isinstance(item, (str, os.PathLike)) for item in pictures):
        return list(pictures)
    return None


def listed(pictures: Any) -> Any:
    """An iterator, such as a glob, can be gone through only once."""
    return list(pictures) if isinstance(pictures, Iterator) else pictures


def as_array(picture: Any) -> Array:
    if type(picture) is not np.ndarray and np.ma.is_masked(picture):
        picture = picture.astype(np.result_type(picture.dtype, np.float32)).filled(np.nan)
    try:
        array = np.asarray(picture)
    except ValueError as cause:
        raise InputError("the frames differ in size. Give frames of one size, or one at a time.") from cause
    if array.dtype == object and array.ndim == 0:
        # None comes here, which `cv2.imread` gives for a file that it cannot read.
        raise InputError(f"{picture!r:.60} is no picture. Give an array of numbers, or a path.")
    return array


def in_order(array: Array, axes: Axes) -> Array:
    """A view of shape (T, H, W, C)."""
    if axes.channel is None:
        array = array[..., None]
    elif axes.channel != -1:
        array = np.moveaxis(array, axes.channel, -1)
    return array if axes.is_stack else array[None]


def as_bytes(array: Array, axes: Axes, alpha: object) -> Given:
    if array.dtype.hasobject:
        raise InputError("an array of Python's objects is no image. Convert it to float32 or float64.")
    return in_order(array, axes)[..., None].view(BYTE), array.dtype.str, bool(alpha)


def give(
    pictures: Any, channel_axis: ChannelAxis = "auto", alpha: object = False, is_stack: bool = False
) -> tuple[Given, Axes]:
    is_plain = type(pictures) is np.ndarray and pictures.ndim == 2 and channel_axis == "auto" and not is_stack
    # This is the commonest case, in which every microsecond counts.
    if is_plain and pictures.dtype in CODES and not _native.Mosaic.is_needed(pictures.shape):
        return (pictures[None, :, :, None, None].view(BYTE), CODES[pictures.dtype], bool(alpha)), PLAIN
    pictures = listed(pictures)
    paths = paths_in(pictures)
    if paths is not None:
        return paths, PLAIN
    # A lazy array is loaded only once it is known to be within the limits.
    array = pictures if hasattr(pictures, "shape") else as_array(pictures)
    axes = axes_of(tuple(array.shape), channel_axis, is_stack)
    width, height = frames_and_size(array.shape, axes)[1]
    if _native.Mosaic.is_needed((width, height)):
        raise LimitError(
            f"the picture is {width} by {height}, past the limit of 32,768 pixels a side and 256 megapixels. Crop it,"
            " or search it in tiles, as in find(part, boxes=...).recipe.run(whole)."
        )
    return as_bytes(as_array(array), axes, alpha), axes


def give_part(picture: Any, scene: Axes, alpha: object = False) -> Given:
    """A template, a mask or a reference, which has its channels where the scene has them."""
    has_channels = scene.channel in (-1, -2, -3) and getattr(picture, "ndim", 0) == 3
    return give(picture, scene.channel if has_channels else "auto", alpha)[0]


def take(outputs: list[Output], like: Axes = PLAIN) -> Array:
    """The extension's images as one array, with the axes that its input had."""
    if like is PLAIN and len(outputs) == 1 and outputs[0][2][2] == 1:
        memory, sample, shape = outputs[0]
        return np.ndarray(shape[:2], TYPES[sample], memory)
    frames = [np.ndarray(shape, TYPES[sample], memory) for memory, sample, shape in outputs]
    if len(frames) != 1 and len({frame.shape for frame in frames}) != 1:
        raise InputError("there are no frames, or they differ in size, so they make no array. Take one at a time.")
    array = np.stack(frames) if like.is_stack or len(frames) > 1 else frames[0]
    if array.shape[-1] == 1 and (like.channel is None or like.channels > 1):
        return array[..., 0]
    return array if like.channel in (None, -1) else np.moveaxis(array, -1, like.channel or -1)
