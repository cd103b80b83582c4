"""Measures `--track-all` on generated movies, beside laptrack on the same detections.

Usage: python bench/links.py MATCHLIGHT, after `pip install laptrack tifffile`.
"""

import csv
import io
import itertools
import subprocess
import sys
import tempfile
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import tifffile
from laptrack import LapTrack
from numpy.typing import NDArray
from scipy.spatial import cKDTree

SIDE, FRAMES, MARGIN, NEAREST = 600, 40, 8, 9
Array = NDArray[np.float64]
# A frame's number, and a spot's.
Spot = tuple[int, int]
Links = set[tuple[Spot, Spot]]


@dataclass(frozen=True)
class Habits:
    step: float
    persistence: float = 0
    flow: tuple[float, float] = (0, 0)
    divides: float = 0.005
    # The share of the way between two daughters that the first one goes.
    parting: float = 0.5


MOVIES = {
    "Diffusing by 2 px a frame": Habits(2),
    "Diffusing by 3.5 px": Habits(3.5),
    "Going straight on, at 5 px": Habits(4, persistence=0.95),
    "In a flow of 8 px": Habits(1.5, flow=(7, -3)),
    "Budding": Habits(1.5, divides=0.01, parting=0),
}


@dataclass
class Movie:
    """For each frame, the spots' places, which are NaN while they are dark."""

    places: list[Array] = field(default_factory=list)
    links: Links = field(default_factory=set)

    def spot_at(self, frame: int, centre: Array) -> Spot | None:
        distances = np.nan_to_num(np.hypot(*(self.places[frame] - centre).T), nan=np.inf)
        nearest = int(distances.argmin())
        return (frame, nearest) if distances[nearest] < 4 and is_inside(self.places[frame][nearest]) else None

    def shares(self, rows: Iterable[tuple[Hashable, Hashable, int, Array]]) -> tuple[float, float]:
        """The shares of links that are true, and that are found. A row is its name, its forerunner's, and its place."""
        last: dict[Hashable, Spot | None] = {}
        made: Links = set()
        for name, forerunner, frame, centre in rows:
            before, spot = last.get(name) or last.get(forerunner), self.spot_at(frame, centre)
            last[name] = spot or before
            if before and spot:
                made.add((before, spot))
        return len(made & self.links) / len(made), len(made & self.links) / len(self.links)


def is_inside(place: Array) -> bool:
    return bool(place.min() > MARGIN and place.max() < SIDE - MARGIN)


def simulate(habits: Habits, random: np.random.Generator) -> Movie:
    """About 100 of the spots are in view. Each goes dark for up to three frames, in one frame of 25."""
    places, speeds = random.uniform(-SIDE / 2, 1.5 * SIDE, (400, 2)), random.normal(0, habits.step, (400, 2))
    dark, movie = np.zeros(400, int), Movie()
    last: list[Spot | None] = [None] * 400
    for frame in range(FRAMES):
        kicks = random.normal(0, habits.step, speeds.shape)
        speeds = habits.persistence * speeds + np.sqrt(1 - habits.persistence**2) * kicks
        places = places + speeds + habits.flow
        dark = np.where(dark > 0, dark - 1, (random.random(len(dark)) < 0.04) * random.integers(1, 4, len(dark)))
        for mother in np.flatnonzero((dark == 0) & (random.random(len(dark)) < habits.divides)):
            angle = random.uniform(0, 2 * np.pi)
            between = random.uniform(10, 16) * np.array([np.cos(angle), np.sin(angle)])
            places[mother] += habits.parting * between
            places, speeds = np.vstack([places, places[mother] - between]), np.vstack([speeds, speeds[mother]])
            dark = np.append(dark, 0)
            last.append(last[mother])
        for first, second in sorted(cKDTree(places).query_pairs(NEAREST)):
            between = places[second] - places[first]
            push = between * (NEAREST / np.hypot(*between) - 1) / 2
            places[[first, second]] += [-push, push]
        movie.places.append(np.where(dark[:, None] == 0, places, np.nan))
        for index, place in enumerate(movie.places[-1]):
            if is_inside(place):
                before, last[index] = last[index], (frame, index)
                movie.links.update([(before, (frame, index))] if before else [])
    return movie


def render(movie: Movie, random: np.random.Generator) -> NDArray[np.uint8]:
    frames, pixels = random.normal(30, 4, (FRAMES, SIDE, SIDE)), np.arange(SIDE)
    for frame, places in zip(frames, movie.places, strict=True):
        across, down = (np.exp(-((pixels - axis[~np.isnan(axis), None]) ** 2) / 9) for axis in places.T)
        frame += 150 * down.T @ across
    return frames.clip(0, 255).astype(np.uint8)


def track(binary: str, movie: Movie, random: np.random.Generator) -> list[dict[str, str]]:
    """The box is round the loneliest spot of the first frame."""
    first = np.array([place for place in movie.places[0] if is_inside(place)])
    x, y = first[cKDTree(first).query(first, 2)[0][:, 1].argmax()].round().astype(int) - 7
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "movie.tif"
        tifffile.imwrite(path, render(movie, random), imagej=True, metadata={"axes": "TYX"})
        line = [binary, "match", str(path), f"--template-box={x},{y},15,15", "--track-all"]
        return list(csv.DictReader(io.StringIO(subprocess.check_output(line, text=True))))


def best_of_laptrack(movie: Movie, centres: list[Array]) -> tuple[float, float]:
    results = []
    for link, gap, split in itertools.product((6, 9, 12, 16), (10, 18), (12, 20)):
        cutoffs = {"cutoff": link**2, "gap_closing_cutoff": gap**2, "splitting_cutoff": split**2}
        graph = LapTrack(gap_closing_max_frame_count=4, **cutoffs).predict(centres)
        rows = (
            (node, next(graph.predecessors(node), None), node[0], centres[node[0]][node[1]]) for node in sorted(graph)
        )
        results.append(movie.shares(rows))
    return max(results, key=sum)


def main(binary: str) -> None:
    for name, habits in MOVIES.items():
        random = np.random.default_rng(1)
        movie = simulate(habits, random)
        rows = [
            (row["track"], row["parent"], int(row["page"]), np.array([row["center_x"], row["center_y"]], float))
            for row in track(binary, movie, random)
        ]
        centres = [np.array([centre for *_, page, centre in rows if page == frame]) for frame in range(FRAMES)]
        results = [movie.shares(rows), best_of_laptrack(movie, centres)]
        print(f"| {name} |", *(f"{true:.1%}, {found:.1%} |" for true, found in results), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
