"""Matching by cuFFT, with everything round the transforms fused into four CuPy kernels and replayed as a CUDA graph."""

import statistics
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cupy
import cupyx
import numpy as np
import scipy.fft
from cupyx.scipy.fft import get_fft_plan

THREADS = 1024
MOST_PEAKS = 1024


class Matcher:
    """Plans and buffers for one size of scene and of square template, both rows x columns x channels of u8."""

    def __init__(self, scene: Any, template: Any, threshold: float) -> None:
        self.rows, self.columns, self.channels = scene.shape
        padded = tuple(scipy.fft.next_fast_len(length, real=True) for length in scene.shape[:2])
        names = ["ROWS", "COLUMNS", "CHANNELS", "SIDE", "PADDED_ROWS", "PADDED_COLUMNS"]
        sizes = [f"-D{name}={size}" for name, size in zip(names, [*scene.shape, len(template), *padded], strict=True)]
        source = Path(__file__).with_suffix(".cu").read_text()
        self.kernel = cupy.RawModule(code=source, options=("--std=c++17", *sizes)).get_function
        self.scene, self.template, self.threshold = cupy.asarray(scene), cupy.asarray(template), threshold
        self.planes = cupy.zeros((2 * self.channels, *padded), np.float32)
        self.spectra = cupy.zeros((2 * self.channels, padded[0], padded[1] // 2 + 1), np.complex64)
        self.product, self.map = cupy.zeros_like(self.spectra[0]), cupy.zeros(padded, np.float32)
        self.spreads, self.peaks = cupy.zeros(4, np.float32), cupy.zeros(1 + 3 * MOST_PEAKS, np.uint32)
        self.listed = cupyx.zeros_pinned(self.peaks.shape, np.uint32)
        self.forward = get_fft_plan(self.planes, axes=(1, 2), value_type="R2C")
        self.inverse = get_fft_plan(self.product, shape=padded, axes=(0, 1), value_type="C2R")
        self.bands = cupy.cuda.Device().attributes["MultiProcessorCount"]
        cupy.cuda.Device().synchronize()
        self.stream = cupy.cuda.Stream(non_blocking=True)
        self.whole_search = self.graph(self.search)

    def correlate(self) -> None:
        self.forward.fft(self.planes, self.spectra, cupy.cuda.cufft.CUFFT_FORWARD)
        self.kernel("multiply")((self.product.size // 256 + 1,), (256,), (self.spectra, self.product))
        self.inverse.fft(self.product, self.map, cupy.cuda.cufft.CUFFT_INVERSE)

    def score(self) -> None:
        staged = (self.scene, self.template, self.planes, self.spreads, self.peaks)
        self.kernel("stage")((self.channels + self.rows,), (THREADS,), staged)
        self.correlate()
        self.kernel("score")((self.bands,), (THREADS,), (self.scene, self.spreads, self.map))

    def search(self) -> None:
        self.score()
        arguments = (self.map, np.float32(self.threshold), np.uint32(MOST_PEAKS), self.peaks)
        map_rows = self.rows - len(self.template) + 1
        self.kernel("find_peaks")((self.columns // 1024 + 1, map_rows), (256,), arguments)

    def graph(self, work: Callable[[], None]) -> Any:
        with self.stream:
            work()
            self.stream.synchronize()
            self.stream.begin_capture()
            work()
            return self.stream.end_capture()

    def gpu_time(self, work: Callable[[], None]) -> float:
        graph, times = self.graph(work), []
        for _ in range(9):
            start = self.stream.record()
            for _ in range(10):
                graph.launch(self.stream)
            end = self.stream.record()
            end.synchronize()
            times.append(1000.0 * float(cupy.cuda.get_elapsed_time(start, end)) / 10)
        return statistics.median(times)

    def upload(self, scene: Any, template: Any) -> None:
        self.scene.set(scene, self.stream)
        self.template.set(template, self.stream)

    def find_peaks(self) -> tuple[Any, Any]:
        """Their columns and rows, and their scores."""
        self.whole_search.launch(self.stream)
        self.peaks.get(self.stream, out=self.listed)
        self.stream.synchronize()
        found = self.listed[1 : 1 + 3 * int(self.listed[0])].reshape(-1, 3)
        return found[:, :2], found.view(np.float32)[:, 2]
