"""Times the installed Python package beside the same calls from Rust, and beside OpenCV and SciPy."""

import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import cv2
import matchlight as ml
import numpy as np
from matchlight import _native
from matchlight._arrays import Array, give
from scipy import ndimage

SIZES = {"64": (64, 64), "1080p": (1080, 1920), "4k": (2160, 3840)}
CALLS_A_TURN = 10
SECONDS_A_CASE = 4


def seconds(call: Callable[[], object], times: int) -> list[float]:
    spans = []
    for _ in range(times):
        started = time.perf_counter()
        call()
        spans.append(time.perf_counter() - started)
    return spans


def listed_by_opencv(scene: Array, template: Array) -> Any:
    return np.nonzero(cv2.matchTemplate(scene, template, cv2.TM_CCOEFF_NORMED) >= 0.8)


def row(
    name: str, ours: Callable[[], object], rust: str, a: Array, b: Array, peers: dict[str, Callable[[], object]]
) -> str:
    """Python and Rust take turns, so that both meet the same state of the machine."""
    in_python: list[float] = []
    in_rust: list[float] = []
    seconds(ours, 3)
    end = time.perf_counter() + SECONDS_A_CASE
    while time.perf_counter() < end:
        in_python += seconds(ours, CALLS_A_TURN)[2:]
        in_rust += _native.seconds_in_rust(rust, (give(a)[0], give(b)[0]), 9, CALLS_A_TURN)[0][2:]
    copy = sum(
        statistics.median(seconds(partial(np.copyto, np.ones_like(each), each), 21))
        for each in (a, b)[: 1 + (rust != "median")]
    )
    python, native = statistics.median(in_python), statistics.median(in_rust)
    cells = [f"{1e6 * span:,.0f}" for span in (python, native, python - native, copy)]
    beside = "; ".join(f"{peer} {1e6 * min(seconds(call, 2)):,.0f}" for peer, call in peers.items())
    return f"| {name} | {' | '.join(cells)} | {beside} |"


def main() -> None:
    print(f"{ml.adapter()}; OpenCV {cv2.__version__} on {cv2.getNumThreads()} threads. Wall times in µs.\n")
    print("| Call | Python | Rust | Difference | One copy of the input | Peers |\n|---|--:|--:|--:|--:|---|")
    for size, shape in SIZES.items():
        a, b = np.random.default_rng(1).integers(1, 256, (2, *shape), np.uint8)
        side = min(64, shape[0] // 4)
        part = a[9 : 9 + side, 20 : 20 + side].copy()
        assert list(ml.find(a, part)["x"]) == [20]
        scores = partial(cv2.matchTemplate, a, part, cv2.TM_CCOEFF_NORMED)
        medians: dict[str, Callable[[], object]] = {
            "OpenCV": partial(cv2.medianBlur, a, 9),
            "SciPy": partial(ndimage.median_filter, a, 9, mode="nearest"),
        }
        print(
            row(
                f"find-{size}",
                partial(ml.find, a, part),
                "find",
                a,
                part,
                {"OpenCV": partial(listed_by_opencv, a, part)},
            )
        )
        print(row(f"match_template-{size}", partial(ml.match_template, a, part), "search", a, part, {"OpenCV": scores}))
        print(row(f"median-{size}-9", partial(ml.filter, a, "median", 9), "median", a, a[:1, :1], medians))
        divided = partial(np.divide, a, b, dtype=np.float32)
        print(row(f"math-{size}", partial(ml.math, "a / b", a=a, b=b), "math", a, b, {"NumPy": divided}), flush=True)


if __name__ == "__main__":
    main()
