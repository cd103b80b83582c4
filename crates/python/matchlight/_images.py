"""The functions that give arrays."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import PLAIN, Array, Axes, ChannelAxis, Given, Path, give, give_part, listed, paths_in, take
from ._errors import InputError, noted
from ._keywords import Scoring, check, options
from ._table import Shifts


def give_array(array: Any, channel_axis: ChannelAxis, alpha: object, is_stack: bool = False) -> tuple[Given, Axes]:
    given, axes = give(array, channel_axis, alpha, is_stack)
    if isinstance(given, list):
        raise InputError("this takes an array and no path. `matchlight.read` gives a file's.")
    return given, axes


def read(
    path: Path | Iterable[Path], *, channels: int | Sequence[int] | None = None, depth: int | None = None
) -> Array:
    """The pixels of a file, or all the frames of a stack, video, folder or pattern. Colours are in the order RGB.

    >>> np.save("stack.npy", np.zeros((6, 20, 30, 3), np.uint16))
    >>> ml.read("stack.npy", channels=2).shape
    (6, 20, 30)
    """
    paths = paths_in(listed(path))
    if paths is None:
        raise InputError("`read` takes a path, or a list of them.")
    return take(noted(_native.read(paths, options({"channels": channels, "depth": depth}))))


def sample(name: str) -> Array:
    """A built-in picture, such as "coins", "cat" or "nuclei", or the stack "drift".

    >>> ml.sample("cat").shape
    (300, 451, 3)
    """
    return take(_native.sample(name))


def match_template(
    image: ArrayLike,
    template: ArrayLike,
    method: str | int = "ccoeff-normed",
    mask: ArrayLike | None = None,
    *,
    alpha: bool | Literal["mask", "ignore", "channel"] = False,
    channel_axis: ChannelAxis = "auto",
    **keywords: Unpack[Scoring],
) -> Array:
    """The float32 score of each window, by its top-left pixel, as from `cv2.matchTemplate`. `find` lists the matches.

    >>> coins = ml.sample("coins")
    >>> scores = ml.match_template(coins, coins[102:148, 182:230])
    >>> scores.shape, divmod(int(scores.argmax()), scores.shape[1])
    ((258, 337), (102, 182))

    Args:
        image: A picture, or a stack.
        template: The picture to look for.
        method: "ccoeff", "ccorr" or "sqdiff", each also with "-normed", or one of OpenCV's `TM_` constants.
        mask: Only the template's pixels that are non-zero here count. Floats weight them.
        alpha, channel_axis, grey, region, path: As for `find`.
    """
    check(keywords, Scoring.__optional_keys__)
    scene, axes = give_array(image, channel_axis, alpha)
    settings = options({"method": method, "alpha": alpha or None, **keywords})
    given_mask = None if mask is None else give_part(mask, axes)
    scores = _native.match_template(scene, give_part(template, axes, alpha), given_mask, settings)
    return take(noted(scores), Axes(True) if axes.is_stack else PLAIN)


def filter(
    image: ArrayLike,
    op: str | None = None,
    size: int | None = None,
    *,
    sigma: float | None = None,
    percentile: float | None = None,
    shape: Literal["box", "cross", "disk"] | ArrayLike | None = None,
    kernel: ArrayLike | None = None,
    border: str | None = None,
    path: str | None = None,
    channels: int | Sequence[int] | None = None,
    channel_axis: ChannelAxis = "auto",
) -> Array:
    """Filters each channel of each frame, as `matchlight filter` does. Linear filters give float32.

    >>> ml.filter(np.array([[1, 1, 90, 1, 1]], np.uint8), "median", size=3)
    array([[1, 1, 1, 1, 1]], dtype=uint8)

    Args:
        image: A picture, or a stack.
        op: "median", "min", "max", "open", "close", "top-hat", "gradient" or "mean", which need a size; "gaussian",
            "edges" or "laplace", which need a sigma; or "kernel". It is "median" unless there is a kernel.
        size: The footprint's side: up to 255, and odd except for the mean.
        sigma: The Gaussian's standard deviation in pixels.
        percentile: Takes this percentile, from 0 to 100, instead of the median.
        shape: "box", "cross", "disk", or a footprint whose non-zero pixels are in.
        kernel: The weights to correlate with.
        border: "replicate", which is the default and SciPy's "nearest"; "reflect", "mirror", "wrap" or "constant=V".
        path, channels: As the flags.
        channel_axis: The axis of the channels, or None if there are none.
    """
    named = shape if isinstance(shape, str) else None
    footprint = shape if named is None else None
    if kernel is not None:
        op, footprint = op or "kernel", kernel
    if (op == "kernel") != (kernel is not None):
        raise InputError('op="kernel" and a kernel go together. Give both, or neither.')
    given, axes = give_array(image, channel_axis, False)
    settings: dict[str, object] = {"op": op, "size": size, "sigma": sigma, "percentile": percentile, "shape": named}
    settings |= {"border": border, "path": path, "channels": channels}
    given_footprint = None if footprint is None else give_part(footprint, PLAIN)
    return take(noted(_native.filter(given, given_footprint, options(settings))), axes)


def math(expression: str, /, *, alpha: bool = False, channel_axis: ChannelAxis = "auto", **images: ArrayLike) -> Array:
    """Evaluates an expression over named pictures of one size, as `matchlight math` does.

    >>> ml.math("u8(abs(a - b) * 4)", a=np.uint8([[10, 200]]), b=np.uint8([[12, 100]]))
    array([[  8, 255]], dtype=uint8)

    Stacks of one length are gone through together, and a single picture serves for each of their frames.
    """
    inputs, like = [], PLAIN
    for name, image in images.items():
        given, axes = give_array(image, "auto" if getattr(image, "ndim", 0) == 2 else channel_axis, alpha)
        inputs.append((name, given))
        if axes is not PLAIN:
            like = (axes if like.channel is None else like)._replace(is_stack=axes.is_stack or like.is_stack)
    return take(noted(_native.math(expression, inputs)), like)


def align(
    stack: ArrayLike,
    reference: int | ArrayLike = 0,
    *,
    model: Literal["shift", "similarity"] = "shift",
    on_channel: int | None = None,
    alpha: bool = False,
    channel_axis: ChannelAxis = "auto",
) -> tuple[Array, Shifts]:
    """Brings each frame onto a reference, as `matchlight align` does. It gives the frames, and how far they had moved.

    >>> steady, shifts = ml.align(ml.sample("drift")[:9])
    >>> steady.shape, shifts["shift_x"][::4].round(1)
    ((9, 280, 352), array([0., 1., 2.]))

    Args:
        stack: The frames. With a picture as the reference, it may be a single picture too.
        reference: The number of a frame, or a picture.
        model: "similarity" also turns and scales each frame.
        on_channel: Fits on this channel, and moves them all.
        alpha, channel_axis: As for `find`.
    """
    number = int(reference) if isinstance(reference, (int, np.integer)) else None
    given, axes = give_array(stack, channel_axis, alpha, is_stack=number is not None)
    onto = give_part(reference, axes, alpha) if number is None else number
    aligned, fits = noted(_native.align(given, onto, options({"model": model, "on_channel": on_channel})))
    return take(aligned, axes), Shifts(fits)


def project(
    stack: ArrayLike, op: Literal["mean", "median", "min", "max"], *, channel_axis: ChannelAxis = "auto"
) -> Array:
    """Makes one picture of a stack's frames, as `matchlight project` does.

    >>> ml.project(np.uint8([[[1, 2, 3, 4, 5]], [[5, 4, 3, 2, 1]]]), "max")
    array([[5, 4, 3, 4, 5]], dtype=uint8)
    """
    given, axes = give_array(stack, channel_axis, False, is_stack=True)
    channel = axes.channel and max(axes.channel, -3)
    return take(noted(_native.project(given, op)), Axes(False, channel, axes.channels))
