"""Times Matchlight beside every peer that is present, and prints one table."""

import argparse
from collections import defaultdict

import peers
import processes
from ours import bench
from sweep import sweep

COPY = "copy-4k-f32"
POSES = ["poses-1080p-angles", "poses-1080p-angles-scales", "poses-12mp-angles"]
GROUPS = [
    "match",
    "median",
    "min",
    "gaussian",
    "math",
    COPY,
    *POSES,
    "shape",
    "features",
    "objects",
    "align",
    "orbital",
    "frame",
    "collection",
]
"""Each runs in a process of its own: a GPU that idled through a long set-up stays slow for the cases after it."""
PIXELS = {"1080p": 1920 * 1080, "4k": 3840 * 2160, "1024": 1024 * 1024}


def least_bytes(case: str) -> int:
    """What a case must read and write at the least, or 0 if it is not judged that way."""
    family, *words = case.split("-")
    pixels = next((PIXELS[word] for word in words if word in PIXELS), 0)
    pixel = (3 if "rgb" in words else 1) * (4 if "f32" in words else 2 if "u16" in words else 1)
    by_family = {"match": pixel + 4, "median": 2 * pixel, "min": 2 * pixel, "math": 16, "copy": 16, "orbital": 4}
    by_family["gaussian"] = pixel + 4
    return pixels * by_family.get(family, 0)


def shown(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 1 else f"{value:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE-PREFIX")
    parser.add_argument("--binary", required=True, help=argparse.SUPPRESS)
    parser.add_argument("--sweep", metavar="SCENE", help="instead, CSV by template size for 1080p, 4k or 4k-rgb")
    arguments = parser.parse_args()
    if arguments.sweep:
        print(sweep(arguments.binary, arguments.sweep))
        return

    prefixes = tuple(arguments.cases)
    kernels = [prefix for prefix in prefixes if not prefix.startswith("process")]
    groups = [*kernels, COPY] if prefixes else GROUPS
    runs = {case: run for group in groups for case, run in bench(arguments.binary, [group]).items()}
    theirs: dict[str, dict[str, float]] = defaultdict(dict)
    for case, peer, us in peers.measure(runs.__contains__):
        theirs[case][peer] = min(us, theirs[case].get(peer, us))
    bytes_a_microsecond = least_bytes(COPY) / runs[COPY].gpu_us

    print(
        "| Case | Path | GPU µs | Best peer, µs | Ratio | Bare cuFFT, µs | Share of floor | Wall µs | Peers' wall, µs |"
    )
    print("|---|---|--:|--:|--:|--:|--:|--:|---|")
    for case, run in runs.items():
        bare = theirs[case].pop(peers.BARE_CORRELATION, None)
        listing = [peer for peer in theirs[case] if peer.endswith(peers.TO_THE_LIST)]
        walls = "; ".join(f"{peer.removesuffix(peers.TO_THE_LIST)} {shown(theirs[case].pop(peer))}" for peer in listing)
        cells = [case, run.path, shown(run.gpu_us), "", "", shown(bare) if bare else "", "", shown(run.wall_us), walls]
        if theirs[case]:
            peer, us = min(theirs[case].items(), key=lambda timed: timed[1])
            cells[3:5] = f"{peer} {shown(us)}", shown(us / run.gpu_us)
        if least_bytes(case) and run.gpu_us:
            cells[6] = f"{least_bytes(case) / bytes_a_microsecond / run.gpu_us:.0%}"
        print(f"| {' | '.join(cells)} |", flush=True)
    for case, us, opencv in processes.measure(arguments.binary, lambda case: case.startswith(prefixes or "")):
        print(f"| {case} |  |  |  |  |  |  | {shown(us)} | OpenCV {shown(opencv)} |")


if __name__ == "__main__":
    main()
