"""Exceptions by kind, and notes."""

import sys
import warnings
from collections.abc import Iterable
from types import FrameType
from typing import TypeVar

T = TypeVar("T")


class Error(Exception):
    """Any failure of Matchlight's. The message names the cause and the way out."""


class InputError(Error, ValueError):
    """A picture, keyword, expression or recipe cannot be used as given."""


class FileError(Error, OSError):
    """A file could not be read or written."""


class LimitError(Error, ValueError):
    """A documented limit, or one of the adapter's, was passed."""


class GpuError(Error, RuntimeError):
    """There is no adapter, or it failed."""


class Note(UserWarning):
    """How the inputs were reconciled, which keywords had no effect, or why a count is uncertain."""


def warn(notes: Iterable[str]) -> None:
    """Gives the notes to `warnings`, as from the first line outside this package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith("matchlight._"):
        frame, level = frame.f_back, level + 1
    for note in notes:
        warnings.warn(note, Note, stacklevel=level)


def noted(outcome: tuple[T, list[str]]) -> T:
    """The result of a native call, once its notes have been given."""
    result, notes = outcome
    if notes:
        warn(notes)
    return result


# Tracebacks and pickles then name these as users do.
for kind in (Error, InputError, FileError, LimitError, GpuError, Note):
    kind.__module__ = "matchlight"
