"""The keywords of each function, and their values as the text of the command line's flags."""

import difflib
import numbers
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np

from ._arrays import ChannelAxis, Path
from ._errors import InputError

Numbers: TypeAlias = Sequence[float] | np.ndarray[Any, Any]
Several: TypeAlias = Numbers | Iterable[Numbers]
ByKind: TypeAlias = Several | Mapping[str, Several]
Limits: TypeAlias = Mapping[str, tuple[float | None, float | None] | float]
Options: TypeAlias = list[tuple[str, str]]


class Reading(TypedDict, total=False):
    channels: int | Sequence[int] | None
    depth: int | None
    pixel_size: str | None


class Measuring(Reading, total=False):
    measure: bool
    keep: Limits | None
    classes: Mapping[str, Limits] | None
    zones: Mapping[str, Numbers] | Path | None
    track_all: bool
    channel_axis: ChannelAxis


class Scoring(TypedDict, total=False):
    grey: bool
    path: str
    region: Numbers | None


class Search(Measuring, Scoring, total=False):
    method: str | int
    threshold: float | Literal["auto", "default"] | None
    max: int | None
    best: bool
    overlap: float
    alpha: bool | Literal["mask", "ignore", "channel"]
    angles: float | tuple[float, float] | None
    scales: float | tuple[float, float] | None
    mirror: bool
    polarity: Literal["same", "any"]
    contrast: float | None
    exhaustive: bool
    track: bool
    learn: bool
    outlines: bool
    means: bool
    add: ByKind | None
    remove: Several | None
    redraw: ByKind | None
    exclude: Several | None


class Blobs(Measuring, total=False):
    dark: bool
    min_area: int
    alpha: bool


class Bands(TypedDict, total=False):
    twist: int
    spin: int
    band: int
    bands: int | None
    repr: Literal["hybrid", "spline"]
    mesh_factor: float | None
    lmax: int
    radius: float | None
    complex: bool
    periodic: bool
    gamma_half: Literal["x", "z"] | None


# In the order of OpenCV's constants, from `cv2.TM_SQDIFF` on.
METHODS = dict(enumerate(["sqdiff", "sqdiff-normed", "ccorr", "ccorr-normed", "ccoeff", "ccoeff-normed"]))


def text(value: Any) -> str:
    if type(value) in (str, int):
        return str(value)
    if isinstance(value, (bool, np.bool_)):
        return "true" if value else "false"
    if isinstance(value, (float, np.floating)):
        return repr(float(value)).removesuffix(".0")
    return str(value)


def joined(values: Any, separator: str = ",") -> str:
    if isinstance(values, (str, numbers.Real)):
        return text(values)
    return separator.join(["" if value is None else text(value) for value in values])


def box(values: Any) -> str:
    """Viewers give corners between pixels."""
    return ",".join([str(round(value)) for value in values])


def several(values: Any) -> list[Any]:
    """One box or place may stand for a list of them."""
    values = list(values)
    return [values] if values and isinstance(values[0], (int, numbers.Real)) else values


def by_kind(form: Callable[[Any], str]) -> Callable[[Any], list[str]]:
    def texts(values: Any) -> list[str]:
        if hasattr(values, "items"):
            return [f"{kind}={form(value)}" for kind, own in values.items() for value in several(own)]
        return [form(value) for value in several(values)]

    return texts


def limits(ranges: Limits) -> list[str]:
    """One value stands for both ends, and a flag for 0 or 1."""
    texts = []
    for column, ends in ranges.items():
        lower, upper = (ends, ends) if isinstance(ends, (int, float)) else ends
        texts.append(f"{column}=" + joined([None if end is None else float(end) for end in (lower, upper)], ":"))
    return texts


def classes(named: Mapping[str, Limits]) -> list[str]:
    return [f"{name}:{limit}" for name, ranges in named.items() for limit in limits(ranges)]


BOXES = "[(x, y, width, height)]"
# For each keyword that is no plain value: what makes its texts, and an example of it.
FORMS: dict[str, tuple[Callable[[Any], list[str]], str]] = {
    "boxes": (by_kind(box), BOXES),
    "redraw": (by_kind(box), BOXES),
    "exclude": (lambda boxes: [box(each) for each in several(boxes)], BOXES),
    "region": (lambda values: [box(values)], "(x, y, width, height)"),
    "add": (by_kind(joined), "[(x, y)]"),
    "remove": (lambda places: [joined(each) for each in several(places)], "[(x, y)]"),
    "angles": (lambda ends: [joined(ends, ":")], "(-180, 180)"),
    "scales": (lambda ends: [joined(ends, ":")], "(0.5, 2)"),
    "channels": (lambda chosen: [joined(chosen)], "[0, 2]"),
    "keep": (limits, '{"area": (50, None)}'),
    "classes": (classes, '{"small": {"area": (0, 90)}}'),
    "zones": (lambda named: [f"{name}={box(values)}" for name, values in named.items()], '{"left": (0, 0, 200, 300)}'),
    "method": (lambda method: [str(METHODS.get(method, method))], '"ccoeff-normed"'),
    # True and False only say whether the array has alpha.
    "alpha": (lambda alpha: [alpha] if isinstance(alpha, str) else [], "True"),
}


def check(given: Mapping[str, Any], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            near = "".join(f" Did you mean {other!r}?" for other in difflib.get_close_matches(name, known, 1))
            raise TypeError(f"there is no keyword {name!r}.{near}")


def options(given: Mapping[str, Any]) -> Options:
    """What is None is left to the extension, which has the command line's defaults."""
    texts: Options = []
    for name, value in given.items():
        if value is None:
            continue
        if name == "zones" and isinstance(value, (str, os.PathLike)):
            texts.append(("zones_file", os.fspath(value)))
        elif name in FORMS:
            form, example = FORMS[name]
            try:
                texts += [(name, each) for each in form(value)]
            except (AttributeError, OverflowError, TypeError, ValueError) as cause:
                raise InputError(f"{name} cannot be {value!r:.80}. Write it as in {name}={example}.") from cause
        else:
            texts.append((name, text(value)))
    return texts
