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

SIDE, CHUNK, TILE, MARK = 40_000, 2_500, 4_096, 32


def peak_bytes():
    return 1024 * int(re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1])


@pytest.fixture(scope="module")
def client():
    with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster, Client(cluster) as client:
        yield client


def planted():
    """The top left corners of marks: anywhere, in the mosaic's corners, and on and beside every crossing of seams."""
    random = np.random.default_rng(1)
    seams = np.arange(TILE, SIDE, TILE) - MARK // 2
    crossings = np.stack(np.meshgrid(seams, seams), -1).reshape(-1, 2) + random.integers(-1, 2, (len(seams) ** 2, 2))
    along = np.column_stack(
        [random.choice(seams, 400) + random.integers(-20, 21, 400), random.integers(0, SIDE - MARK, 400)]
    )
    ends = [(0, 0), (SIDE - MARK, SIDE - MARK), (0, SIDE - MARK)]
    corners = np.vstack([ends, crossings, along[:200], along[200:, ::-1], random.integers(0, SIDE - MARK, (1500, 2))])
    return np.delete(corners, [later for _, later in KDTree(corners).query_pairs(2 * MARK, p=np.inf)], 0)


def test_a_mosaic_gives_exactly_its_planted_objects_in_bounded_memory(client):
    corners, mark = planted(), np.random.default_rng(2).integers(60, 255, (8, 8), "u1").repeat(4, 0).repeat(4, 1)

    def paint(block_id):
        origin = CHUNK * np.array(block_id[::-1]) - MARK
        pixels = np.random.default_rng(block_id).integers(0, 64, (CHUNK + 2 * MARK,) * 2, "u1")
        for x, y in (corners - origin)[((corners >= origin) & (corners < origin + CHUNK + MARK)).all(1)]:
            pixels[y : y + MARK, x : x + MARK] = mark
        return pixels[MARK:-MARK, MARK:-MARK]

    mosaic = da.map_blocks(paint, chunks=((CHUNK,) * (SIDE // CHUNK),) * 2, dtype="u1", meta=np.empty((0, 0), "u1"))
    recipe = ml.find(mosaic[:2000, :2000].compute(), boxes=[(0, 0, MARK, MARK)]).recipe
    found = recipe.run(mosaic)
    assert sorted(zip(found["x"], found["y"], strict=True)) == sorted(map(tuple, corners))
    peaks = client.run(peak_bytes).values()
    print(len(found), [peak >> 20 for peak in peaks])
    assert len(peaks) == 2 and max(peaks) < mosaic.nbytes


def test_files_are_found_by_workers_that_are_in_another_folder(client, in_empty_folder):
    os.mkdir("plates")
    for copies in (1, 2, 3):
        np.save(f"plates/{copies}.npy", np.tile(ml.sample("coins"), copies))
    counts = ml.find("plates/1.npy", boxes=[(182, 102, 48, 46)]).recipe.run("plates", scheduler=client).counts()
    assert [(row["file"], row["count"]) for row in counts] == [
        (f"plates/{copies}.npy", 24 * copies) for copies in (1, 2, 3)
    ]
