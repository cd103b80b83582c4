"""Finds things in images on the GPU, with the numbers of the `matchlight` command.

>>> import matchlight as ml
>>> found = ml.find(ml.sample("coins"), boxes=[(182, 102, 48, 46)])
>>> len(found), found["center_x"][:2].round(1)
(24, array([205.5, 336.7]))

A picture is an array of shape (H, W) or (H, W, C), and a stack one of shape (T, H, W) or (T, H, W, C). Other orders
need `channel_axis`. The functions that list objects also take the path of a file, a folder or a pattern, or a list of
those. Boxes are (x, y, width, height), where x is the column.

The GPU is opened on first use. Calls release the GIL, stop on Ctrl+C, and give their notes to `warnings` as `Note`.
"""

import atexit

from . import _native
from ._errors import Error, FileError, GpuError, InputError, LimitError, Note
from ._finding import blobs, find, track
from ._images import align, filter, match_template, math, project, read, sample
from ._machine import adapter, view
from ._objects import Objects, Recipe
from ._orbitals import Orbitals
from ._table import Shifts, Table

__version__ = _native.VERSION

__all__ = [
    "Error",
    "FileError",
    "GpuError",
    "InputError",
    "LimitError",
    "Note",
    "Objects",
    "Orbitals",
    "Recipe",
    "Shifts",
    "Table",
    "adapter",
    "align",
    "blobs",
    "filter",
    "find",
    "match_template",
    "math",
    "project",
    "read",
    "sample",
    "track",
    "view",
]

atexit.register(_native.finish_calls)
