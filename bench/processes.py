"""Whole processes, from start to exit."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from peers import Wanted, host_time

FRAMES = 500
OPENCV_LOOP = """
import os, sys, cv2
from concurrent.futures import ThreadPoolExecutor
template, paths = cv2.imread(sys.argv[1]), sys.argv[2:]
def best(path):
    return cv2.minMaxLoc(cv2.matchTemplate(cv2.imread(path), template, cv2.TM_CCOEFF_NORMED))[3]
if len(paths) > 1:
    cv2.setNumThreads(1)
with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
    for path, place in zip(paths, pool.map(best, paths)):
        print(path, place)
"""


def measure(binary: str, wanted: Wanted) -> Iterator[tuple[str, float, float]]:
    """Each case with our time and that of OpenCV, which has a frame on every core."""
    photograph = cv2.imread(str(Path(__file__).parent.parent / "assets/samples/chelsea.png"))
    assert photograph is not None
    grain = np.random.default_rng(1).integers(0, 12, (1080, 1920, 3), np.uint8)
    scene = cv2.add(cv2.resize(photograph, (1920, 1080), interpolation=cv2.INTER_CUBIC), grain)
    with tempfile.TemporaryDirectory() as folder:
        template = f"{folder}/template.png"
        cv2.imwrite(template, scene[380:444, 680:744])
        for case, extension, count in [("process-1080p-png", "png", 1), (f"process-{FRAMES}-jpegs", "jpg", FRAMES)]:
            if not wanted(case):
                continue
            paths = [f"{folder}/frame{index}.{extension}" for index in range(count)]
            for index, path in enumerate(paths):
                cv2.imwrite(path, np.roll(scene, index, axis=1))
            commands = [binary, "match", "--best", "-t", template], [sys.executable, "-c", OPENCV_LOOP, template]
            ours, theirs = (partial(subprocess.check_output, [*command, *paths], text=True) for command in commands)
            if f",{680 + count - 1},380,64,64," not in ours().splitlines()[-1]:
                raise RuntimeError(f"{case} gave a wrong answer")
            yield case, host_time(ours), host_time(theirs, 1, count == 1)
