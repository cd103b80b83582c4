"""Times every path over many template sizes, to show that the chosen one has no cliff."""

import subprocess
import sys

from ours import bench

SQUARES = [4, 5, 8, 11, 16, 20, 24, 27, 32, 37, 44, 48, 64, 81, 96, 128, 161, 200, 256, 333, 400, 512]
OBLONGS = [(64, 8), (7, 65), (200, 5), (9, 300), (511, 31), (40, 400)]
LARGEST_DIRECT_AREA = {"matrix": 128 * 128, "packed": 128 * 128, "direct": 32 * 32, "fft": 512 * 512}
"""Past these a path is many times slower than the best, and would only make the sweep long."""


def sweep(binary: str, scene: str) -> str:
    """CSV of microseconds by template size and path."""
    lines = ["width,height,chosen,auto,matrix,packed,direct,fft,over_best"]
    sizes = [(side, side) for side in SQUARES] + OBLONGS
    lacks_matrix_units = "matrix units: no" in subprocess.check_output([binary, "info"], text=True)
    cases = {
        (width, height, path): f"match-{scene}-t{width}x{height}-{path}"
        for width, height in sizes
        for path in ("auto", *LARGEST_DIRECT_AREA)
        if width * height <= LARGEST_DIRECT_AREA.get(path, sys.maxsize)
        and not (path == "matrix" and lacks_matrix_units)
    }
    runs = bench(binary, list(cases.values()))
    for width, height in sizes:
        own = {path: runs[case] for (*size, path), case in cases.items() if size == [width, height]}
        times = [str(own[path].gpu_us) if path in own else "" for path in ("auto", *LARGEST_DIRECT_AREA)]
        ratio = own["auto"].gpu_us / min(run.gpu_us for path, run in own.items() if path != "auto")
        lines.append(f"{width},{height},{own['auto'].path},{','.join(times)},{ratio:.2f}")
    return "\n".join(lines)
