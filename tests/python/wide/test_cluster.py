"""A mosaic that is past the limits of one image, on a Dask cluster of two processes."""

import os
import re
from pathlib import Path

import dask.array as da
import matchlight as ml
import numpy as np
import pytest
from distributed import Client, LocalCluster
from scipy.spatial import KDTree

# The whole square takes minutes without a GPU, so only `scripts/release-check` asks for it.
SIZE = np.array([40_000, 40_000 if "MATCHLIGHT_WHOLE_MOSAIC" in os.environ else 4_200])
CHUNK, TILE, MARK = 2_500, 4_096, 32
# A worker with one tile in hand stays under this, which is less than the whole square's pixels alone.
MOST_BYTES = 1200 << 20

pytestmark = pytest.mark.filterwarnings("ignore::matchlight.Note")


def peak_bytes():
    return 1024 * int(re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1])


@pytest.fixture(scope="module")
def client():
    with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster, Client(cluster) as client:
        yield client


def planted():
    """The top left corners of marks: anywhere, in the mosaic's corners, and on and beside every crossing of seams."""
    random = np.random.default_rng(1)
    last, seams = SIZE - MARK, [np.arange(TILE, side, TILE) - MARK // 2 for side in SIZE]
    crossings = np.stack(np.meshgrid(*seams), -1).reshape(-1, 2)
    anywhere = random.integers(0, last, (1900, 2))
    for axis in (0, 1):
        anywhere[axis:400:2, axis] = random.choice(seams[axis], 200) + random.integers(-20, 21, 200)
    corners = np.vstack([(0, 0), last, last * (0, 1), crossings + random.integers(-1, 2, crossings.shape), anywhere])
    return np.delete(corners, [later for _, later in KDTree(corners).query_pairs(2 * MARK, p=np.inf)], 0)


def test_a_mosaic_gives_exactly_its_planted_objects_in_bounded_memory(client):
    corners, mark = planted(), np.random.default_rng(2).integers(60, 255, (8, 8), "u1").repeat(4, 0).repeat(4, 1)

    def paint(block_id):
        origin = CHUNK * np.array(block_id[::-1]) - MARK
        pixels = np.random.default_rng(block_id).integers(0, 64, (CHUNK + 2 * MARK,) * 2, "u1")
        for x, y in (corners - origin)[((corners >= origin) & (corners < origin + CHUNK + MARK)).all(1)]:
            pixels[y : y + MARK, x : x + MARK] = mark
        return pixels[MARK:-MARK, MARK:-MARK]

    chunks = [(CHUNK,) * -(-side // CHUNK) for side in SIZE[::-1].tolist()]
    mosaic = da.map_blocks(paint, chunks=chunks, dtype="u1", meta=np.empty((0, 0), "u1"))[: SIZE[1]]
    recipe = ml.find(mosaic[:2000, :2000].compute(), boxes=[(0, 0, MARK, MARK)]).recipe
    found = recipe.run(mosaic)
    assert sorted(zip(found["x"], found["y"], strict=True)) == sorted(map(tuple, corners))
    peaks = client.run(peak_bytes).values()
    assert len(peaks) == 2 and max(peaks) < MOST_BYTES


def test_files_are_found_by_workers_that_are_in_another_folder(client, in_empty_folder):
    os.mkdir("plates")
    for copies in (1, 2, 3):
        np.save(f"plates/{copies}.npy", np.tile(ml.sample("coins"), copies))
    counts = ml.find("plates/1.npy", boxes=[(182, 102, 48, 46)]).recipe.run("plates", scheduler=client).counts()
    assert [(row["file"], row["count"]) for row in counts] == [
        (f"plates/{copies}.npy", 24 * copies) for copies in (1, 2, 3)
    ]
