"""What a user would run instead: OpenCV and SciPy on all cores and, where CUDA is present, cuFFT, CuPy and NPP.

Inputs are resident unless the case says `upload`, and every figure is a median in microseconds.
"""

import csv
import importlib.util
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import scipy.ndimage

try:
    import cufft
    import cupy
    import cupyx.scipy.ndimage

    HAS_CUDA = bool(cupy.is_available())
except ImportError:
    HAS_CUDA = False

Timed = tuple[str, str, float]
"""A case, a peer and its time."""
Wanted = Callable[[str], bool]

SCENES = {"1080p": (1080, 1920, 1), "4k": (2160, 3840, 1), "4k-rgb": (2160, 3840, 3)}
THRESHOLD, OVERLAP = 0.8, 0.3
BARE_CORRELATION = "bare cuFFT"
"""A yardstick rather than an answer."""
TO_THE_LIST = ", to the list"
"""Ends the name of a peer whose time is wall time, up to the list of matches."""


def noise(*shape: int) -> Any:
    return np.random.default_rng(1).integers(0, 256, shape, np.uint8)


def host_time(work: Callable[[], object], runs: int = 3, warms_up: bool = True) -> float:
    times = []
    for _ in range(runs + warms_up):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return 1e6 * statistics.median(times[-runs:])


def cupy_time(work: Callable[[], object], repeats: int) -> float:
    def batch() -> None:
        for _ in range(repeats):
            work()
        cupy.cuda.Device().synchronize()

    return host_time(batch) / repeats


def suppress(places: Any, scores: Any, side: int) -> Any:
    boxes: Any = np.column_stack([places, np.full_like(places, side)]).astype(np.int32)
    return places[cv2.dnn.NMSBoxes(boxes, scores.copy(), THRESHOLD, OVERLAP)]


def opencv_list(scene: Any, template: Any) -> Any:
    scores = cv2.matchTemplate(scene, template, cv2.TM_CCOEFF_NORMED)
    places = cv2.findNonZero((scores >= THRESHOLD).view(np.uint8)).reshape(-1, 2)
    return suppress(places, scores[places[:, 1], places[:, 0]], len(template))


def planted(shape: tuple[int, int, int], side: int, across: int) -> tuple[Any, Any, set[tuple[int, ...]]]:
    """Noise with a grid of copies of one piece, that piece, and their corners."""
    scene = noise(*shape)
    template = scene[100 : 100 + side, 200 : 200 + side].copy()
    corners: set[tuple[int, ...]] = set()
    for row, column in np.ndindex(across, across):
        x, y = 200 + column * (side + 16), 100 + row * (side + 16)
        scene[y : y + side, x : x + side] = template
        corners.add((x, y))
    return scene, template, corners


def one_match(case: str, shape: tuple[int, int, int], side: int) -> Iterator[Timed]:
    uploads = case.endswith("-m100-upload")
    scene, template, corners = planted(shape, side, 10 if uploads else 1)

    def checked(peer: str, find: Callable[[], Any], runs: int) -> Timed:
        if set(map(tuple, find().tolist())) != corners:
            raise RuntimeError(f"{peer} gave a wrong answer for {case}")
        return case, peer + TO_THE_LIST, host_time(find, runs, False)

    yield checked("OpenCV", partial(opencv_list, scene, template), 3)
    yield case, "OpenCV", host_time(partial(cv2.matchTemplate, scene, template, cv2.TM_CCOEFF_NORMED), 3, False)
    if not HAS_CUDA:
        return
    matcher = cufft.Matcher(scene, template, THRESHOLD)

    def find() -> Any:
        if uploads:
            matcher.upload(scene, template)
        return suppress(*matcher.find_peaks(), side)

    yield case, "cuFFT + CuPy", matcher.gpu_time(matcher.score)
    yield case, BARE_CORRELATION, matcher.gpu_time(matcher.correlate)
    yield checked("cuFFT + CuPy", find, 51)


def matching(wanted: Wanted) -> Iterator[Timed]:
    for name, shape in SCENES.items():
        for side, words in [(16, ""), (32, ""), (64, ""), (256, ""), (64, "-m100-upload")]:
            if wanted(case := f"match-{name}-t{side}{words}"):
                yield from one_match(case, shape, side)


def filters(wanted: Wanted) -> Iterator[Timed]:
    image = noise(2160, 3840)
    for side in (3, 5, 9, 15, 31):
        opencv: dict[str, Callable[[], object]] = {
            "median": partial(cv2.medianBlur, image, side),
            "min": partial(cv2.erode, image, np.ones((side, side), np.uint8)),
        }
        for op, work in opencv.items():
            if wanted(case := f"{op}-4k-{side}"):
                yield case, "OpenCV", host_time(work)
                if HAS_CUDA:
                    rank = cupyx.scipy.ndimage.median_filter if op == "median" else cupyx.scipy.ndimage.minimum_filter
                    repeats = 1 if op == "median" and side > 5 else 10
                    yield case, "CuPy", cupy_time(partial(rank, cupy.asarray(image), side, mode="nearest"), repeats)


def gaussians(wanted: Wanted) -> Iterator[Timed]:
    for kind, sample in (("", np.uint8), ("-f32", np.float32)):
        image = noise(2160, 3840).astype(sample)
        for sigma in (2, 10):
            if not wanted(case := f"gaussian-4k{kind}-s{sigma}"):
                continue
            taps = cv2.getGaussianKernel(8 * sigma + 1, sigma)
            blur = partial(cv2.sepFilter2D, image, cv2.CV_32F, taps, taps, borderType=cv2.BORDER_REPLICATE)
            yield case, "OpenCV", host_time(blur)
            if HAS_CUDA:
                options = {"output": cupy.empty(image.shape[:2], np.float32), "mode": "nearest"}
                work = partial(cupyx.scipy.ndimage.gaussian_filter, cupy.asarray(image), sigma, **options)
                yield case, "CuPy", cupy_time(work, 50)


def orbitals(wanted: Wanted) -> Iterator[Timed]:
    if not wanted(case := "orbital-spline-1024"):
        return
    mesh = np.random.default_rng(1).random((64, 64, 64), np.float32)
    down, across = np.mgrid[0:64:1024j, 0:64:1024j].astype(np.float32)
    points = np.stack([across, down, 0.3 * across + 0.2 * down])
    options = {"order": 3, "mode": "grid-wrap", "prefilter": False}
    yield case, "SciPy", host_time(partial(scipy.ndimage.map_coordinates, mesh, points, **options))
    if HAS_CUDA:
        work = partial(cupyx.scipy.ndimage.map_coordinates, cupy.asarray(mesh), cupy.asarray(points), **options)
        yield case, "CuPy", cupy_time(work, 50)


def network(wanted: Wanted) -> Iterator[Timed]:
    if not (wanted(case := "features-1024") and all(map(importlib.util.find_spec, ["torch", "transformers"]))):
        return
    torch, transformers = map(importlib.import_module, ["torch", "transformers"])
    device = "cuda" if torch.cuda.is_available() else "cpu"
    source = os.environ.get("MATCHLIGHT_MODEL_DIR", "facebook/sam2.1-hiera-tiny")
    sam = transformers.Sam2Model.from_pretrained(source).eval().to(device)
    tile = torch.randn(1, 3, 1024, 1024, device=device)
    # Reading one number waits for the device.
    yield case, "PyTorch", host_time(lambda: sam.get_image_embeddings(tile)[-1][0, 0, 0, 0].item(), 11)


def npp(wanted: Wanted) -> Iterator[Timed]:
    if not (HAS_CUDA and shutil.which("nvcc")):
        return
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(__file__).with_name("npp.cu"), Path(folder, "npp")
        subprocess.run(["nvcc", "-O2", source, "-lnppc", "-lnppif", "-lnppist", "-o", program], check=True)
        rows = csv.reader(subprocess.check_output([program], text=True).splitlines())
        yield from ((case, "NPP", float(us)) for case, us in rows if wanted(case))


def measure(wanted: Wanted) -> Iterator[Timed]:
    for family in (matching, filters, gaussians, orbitals, network, npp):
        yield from family(wanted)
