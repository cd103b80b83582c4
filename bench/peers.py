"""What a user would run instead: OpenCV and SciPy on all cores and, where CUDA is present, cuFFT, CuPy and NPP.

Inputs are resident, and every figure is a median in microseconds.
"""

import csv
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
import scipy.fft
import scipy.ndimage

try:
    import cupy
    import cupyx.scipy.ndimage
    import torch

    HAS_CUDA = bool(torch.cuda.is_available())
except ImportError:
    HAS_CUDA = False

Timed = tuple[str, str, float]
"""A case, a peer and its time."""
Wanted = Callable[[str], bool]

SCENES = {"1080p": (1080, 1920, 1), "4k": (2160, 3840, 1), "4k-rgb": (2160, 3840, 3)}
BARE_CORRELATION = "bare cuFFT"
"""A yardstick rather than an answer."""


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


def graph_time(work: Callable[[], object]) -> float:
    """Replayed as a CUDA graph, so that no gaps between launches count."""
    work()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        work()
    times = []
    for _ in range(9):
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        start.record()
        for _ in range(10):
            graph.replay()
        end.record()
        end.synchronize()
        times.append(1000.0 * float(start.elapsed_time(end)) / 10)
    return statistics.median(times)


def cufft(case: str, scene: Any, template: Any) -> Iterator[Timed]:
    pixels, cells = (torch.from_numpy(image).cuda().permute(2, 0, 1).contiguous() for image in (scene, template))
    side, (rows, columns) = template.shape[0], scene.shape[:2]
    padded = [scipy.fft.next_fast_len(length, real=True) for length in (rows, columns)]
    centred = cells.float() - cells.float().mean((1, 2), keepdim=True)

    def correlation(floats: Any) -> Any:
        spectrum = (torch.fft.rfft2(floats, padded) * torch.fft.rfft2(centred, padded).conj()).sum(0)
        return torch.fft.irfft2(spectrum, padded)[: rows - side + 1, : columns - side + 1]

    def windows(values: Any) -> Any:
        table = torch.nn.functional.pad(values.cumsum(2).cumsum(1), (1, 0, 1, 0))
        return table[:, side:, side:] + table[:, :-side, :-side] - table[:, :-side, side:] - table[:, side:, :-side]

    def score() -> Any:
        exact = pixels.double()
        spread = (windows(exact * exact) - windows(exact) ** 2 / side**2).sum(0).float()
        return correlation(pixels.float()) * torch.rsqrt(spread * (centred * centred).sum())

    if abs(float(score()[100, 200]) - 1) > 1e-3:
        raise RuntimeError(f"cuFFT gave a wrong answer for {case}")
    yield case, "cuFFT", graph_time(score)
    yield case, BARE_CORRELATION, graph_time(partial(correlation, pixels.float()))


def matching(wanted: Wanted) -> Iterator[Timed]:
    for name, shape in SCENES.items():
        scene = noise(*shape)
        for side in (16, 32, 64, 256):
            case, template = f"match-{name}-t{side}", scene[100 : 100 + side, 200 : 200 + side].copy()
            if wanted(case):
                yield case, "OpenCV", host_time(partial(cv2.matchTemplate, scene, template, cv2.TM_CCOEFF_NORMED))
                if HAS_CUDA:
                    yield from cufft(case, scene, template)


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


def pose_loop(scene: Any, template: Any, scales: list[float]) -> None:
    """Steps of 8 degrees and 15%, like those of Matchlight's coarse search, with no mask and no refinement."""
    rows, columns = template.shape
    for scale in scales:
        for angle in range(0, 360, 8):
            turn = cv2.getRotationMatrix2D((columns / 2, rows / 2), angle, 1.0) * scale
            turned = cv2.warpAffine(template, turn, (round(columns * scale), round(rows * scale)))
            cv2.minMaxLoc(cv2.matchTemplate(scene, turned, cv2.TM_CCOEFF_NORMED))


def poses(wanted: Wanted) -> Iterator[Timed]:
    for case, scene, template, scales in [
        ("poses-1080p-angles", (1080, 1920), (96, 96), [1.0]),
        ("poses-1080p-angles-scales", (1080, 1920), (96, 96), [0.5 * 4 ** (step / 10) for step in range(11)]),
        ("poses-12mp-angles", (3036, 4024), (521, 762), [1.0]),
    ]:
        if wanted(case):
            yield case, "OpenCV", host_time(partial(pose_loop, noise(*scene), noise(*template), scales), 1, False)


def npp(wanted: Wanted) -> Iterator[Timed]:
    if not (HAS_CUDA and shutil.which("nvcc")):
        return
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(__file__).with_name("npp.cu"), Path(folder, "npp")
        subprocess.run(["nvcc", "-O2", source, "-lnppc", "-lnppif", "-lnppist", "-o", program], check=True)
        rows = csv.reader(subprocess.check_output([program], text=True).splitlines())
        yield from ((case, "NPP", float(us)) for case, us in rows if wanted(case))


def measure(wanted: Wanted) -> Iterator[Timed]:
    for family in (matching, filters, gaussians, orbitals, poses, npp):
        yield from family(wanted)
