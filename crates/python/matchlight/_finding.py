"""The functions that list objects."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias, Unpack

import numpy as np

from . import _native
from ._arrays import Axes, Given, Pictures, give, give_part
from ._keywords import Blobs, ByKind, Search, check, options
from ._objects import Objects, objects_of

Templates: TypeAlias = Pictures | Sequence[Pictures] | Mapping[str, Pictures | Sequence[Pictures]]


def is_picture(item: object) -> bool:
    return isinstance(item, (str, os.PathLike)) or getattr(item, "ndim", 0) > 1


def each_picture(templates: Any) -> Sequence[Any]:
    """A list is of pictures, unless it is of one picture's rows."""
    is_list = isinstance(templates, (list, tuple)) and all(map(is_picture, templates))
    return templates if is_list else [templates]


def give_templates(templates: Any, scene: Axes, alpha: object) -> list[tuple[str | None, Given]]:
    if templates is None:
        return []
    if type(templates) is np.ndarray:
        return [(None, give_part(templates, scene, alpha))]
    kinds = templates.items() if hasattr(templates, "items") else [(None, templates)]
    return [(kind, give_part(picture, scene, alpha)) for kind, own in kinds for picture in each_picture(own)]


def search(pictures: Any, template: Any, boxes: Any, mask: Any, given: dict[str, Any], is_stack: bool) -> Objects:
    check(given, Search.__optional_keys__)
    alpha = given.get("alpha")
    scene, axes = give(pictures, given.pop("channel_axis", "auto"), alpha, is_stack)
    given["boxes"] = boxes
    mask = None if mask is None else give_part(mask, axes)
    return objects_of(_native.find(scene, give_templates(template, axes, alpha), mask, options(given)), axes)


def find(
    image: Pictures,
    template: Templates | None = None,
    *,
    boxes: ByKind | None = None,
    mask: Pictures | None = None,
    **keywords: Unpack[Search],
) -> Objects:
    """Lists the things that are like the boxes or the template, as `matchlight match` does.

    >>> coins = ml.sample("coins")
    >>> len(ml.find(coins, boxes=[(182, 102, 48, 46)]))
    24
    >>> best = ml.find(coins, coins[102:148, 182:230], best=True)
    >>> best["x"], best["y"], best["score"]
    (array([182]), array([102]), array([1.]))
    >>> len(ml.find(ml.sample("keys"), boxes=[(35, 45, 110, 52)], angles=(-180, 180)))
    9

    The keywords are the command's flags, and have their defaults.

    Args:
        image: A picture, a stack or paths.
        template: A picture to look for, a list of them, or a dict of those by kind.
        boxes: Examples, each (x, y, width, height), or a dict of those by kind. They are cut from the template if there
            is one, and otherwise from the first frame.
        mask: Only the template's pixels that are non-zero here count. Floats weight them.
        method: "ccoeff-normed" or another of OpenCV's; "shape" for parts that are covered or differently lit; or
            "objects", which finds and outlines natural things with a pretrained network that is fetched on first use.
        threshold: The worst score that counts, or "auto". With boxes it is automatic, and with a template 0.8.
        max, best: Lists at most so many, or the single best whatever its score.
        overlap: Drops a match that overlaps a better one by more than this intersection over union.
        angles, scales, mirror: Also searches turned, resized or flipped, as in angles=(-180, 180).
        learn: Learns each kind from its examples and the corrections.
        add, remove, redraw, exclude: Corrections: places (x, y) for the first two, and boxes for the others.
        outlines, measure, means: Outlines each match with the network; adds its sizes and means; adds only the means.
        keep: Counts only the objects within limits, as in {"area": (50, None), "on_border": False}.
        classes: Names the objects within limits, as in {"small": {"area": (0, 90)}}.
        zones: Named boxes, as in {"left": (0, 0, 200, 300)}, or the path of a GeoJSON file.
        pixel_size: Gives positions and sizes in a unit too, as in "0.65 um".
        region, grey, polarity, contrast, exhaustive, path, channels, depth, track, track_all: As the flags.
        alpha: The last of an array's two or four channels is data, unless this is True, "mask" or "ignore".
        channel_axis: The axis of an array's channels, or None if it has none.
    """
    return search(image, template, boxes, mask, dict(keywords), False)


def track(
    stack: Pictures,
    template: Templates | None = None,
    *,
    boxes: ByKind | None = None,
    mask: Pictures | None = None,
    **keywords: Unpack[Search],
) -> Objects:
    """Follows the object in the box through the frames, or with `track_all=True` all that are like it.

    >>> frames = ml.sample("drift")[:9]
    >>> path = ml.track(frames, boxes=[(158, 90, 48, 46)])
    >>> path["center_x"][::4].round(1), path["status"][:2]
    (array([181.5, 182.5, 183.5]), array(['found', 'found'], dtype='<U5'))
    >>> len(ml.track(frames, boxes=[(158, 90, 48, 46)], track_all=True).summary())
    24

    There is a row for each object in each frame, and `summary()` has one for each track. The keywords are `find`'s.
    """
    return search(stack, template, boxes, mask, {"track": not keywords.get("track_all"), **keywords}, True)


def blobs(image: Pictures, threshold: float | Literal["otsu"] = "otsu", **keywords: Unpack[Blobs]) -> Objects:
    """Lists the groups of connected pixels above a grey level, as `matchlight blobs` does.

    >>> ml.blobs(np.array([[9, 9, 0, 0], [0, 0, 0, 7]]), 5).labels
    array([[1, 1, 0, 0],
           [0, 0, 0, 2]], dtype=uint16)

    Args:
        image: A picture, a stack or paths.
        threshold: The level, or "otsu" to take it from each picture's histogram.
        dark: Takes the pixels below the level instead.
        min_area: Drops blobs of fewer pixels.
        measure, keep, classes, zones, track_all, channels, depth, pixel_size, alpha, channel_axis: As for `find`.
    """
    check(keywords, Blobs.__optional_keys__)
    given, axes = give(image, keywords.pop("channel_axis", "auto"), keywords.pop("alpha", False))
    return objects_of(_native.blobs(given, options({"threshold": threshold, **keywords})), axes)
