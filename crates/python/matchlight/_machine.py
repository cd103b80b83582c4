"""The adapter, and the window."""

import os
import pathlib
import subprocess
import sys
from typing import Any

import numpy as np

from . import _native
from ._arrays import Array, ChannelAxis, Pictures, as_array, axes_of, in_order, listed, paths_in
from ._errors import FileError, GpuError, InputError, noted

# Without -P, a script in the working folder could take the place of a module.
PROGRAM = [sys.executable, "-P", "-m", "matchlight"]


def adapter() -> str:
    """Opens the GPU unless it is open, and gives its name. `MATCHLIGHT_ADAPTER` chooses another beforehand."""
    return noted(_native.adapter())


def saved(frames: Array) -> pathlib.Path:
    """A recipe that is saved from the window names this file, so it stays. The same pixels are saved only once."""
    import hashlib
    import tempfile

    if frames.dtype.kind not in "buif":
        raise InputError(f"an array of {frames.dtype} is no image. Convert it to float32 or float64.")
    content = hashlib.sha256(f"{frames.dtype.str} {frames.shape}".encode())
    for frame in frames:
        content.update(np.ascontiguousarray(frame).data)
    folder = pathlib.Path(_native.state_folder() or tempfile.gettempdir(), "arrays")
    path = folder / f"{'stack' if len(frames) > 1 else 'picture'}-{content.hexdigest()[:12]}.npy"
    if not path.exists():
        try:
            folder.mkdir(0o700, parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                np.save(pathlib.Path(scratch, path.name), frames)
                pathlib.Path(scratch, path.name).replace(path)
        except OSError as cause:
            raise FileError(
                f"cannot write {path}: {cause.strerror}. Set MATCHLIGHT_STATE_DIR to another folder."
            ) from cause
    return path


def view(*pictures: Pictures, wait: bool = False, channel_axis: ChannelAxis = "auto") -> "subprocess.Popen[bytes]":
    """Opens the window on arrays, files or a recipe's path, in a process of its own, and gives that process.

    Arrays are saved in the window's own folder first, so that a recipe which is saved there can be run later.

    Args:
        pictures: What to show. Much smaller ones are taken for templates.
        wait: Returns only once the window has been closed.
        channel_axis: As for `find`.
    """
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise GpuError("there is no display to open the window on. A notebook can show what `find` gives instead.")
    files: list[Any] = []
    for picture in map(listed, pictures):
        paths = paths_in(picture)
        if paths is None:
            array = as_array(picture)
            paths = [saved(in_order(array, axes_of(array.shape, "auto" if array.ndim == 2 else channel_axis)))]
        for path in paths:
            if not os.path.exists(path):
                raise FileError(f"cannot read {path}: no such file or folder. Check the path.")
            files.append(os.path.abspath(path))
    # An interrupt in a notebook goes to the whole group of processes, and is not meant for the window.
    group = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
    window = subprocess.Popen([*PROGRAM, *files], stdin=subprocess.DEVNULL, start_new_session=True, creationflags=group)
    if wait and window.wait() != 0:
        raise GpuError(f"the window ended with status {window.returncode}, and has said why on stderr.")
    return window
