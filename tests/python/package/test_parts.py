"""A run that is split into tiles, frames or files gives what it gives in one piece."""

import os
import pickle

import dask.array as da
import matchlight as ml
import numpy as np
import pandas as pd
import pytest
from scipy import ndimage

pytestmark = [pytest.mark.filterwarnings("ignore::matchlight.Note"), pytest.mark.usefixtures("in_empty_folder")]
COIN = (182, 102, 48, 46)


def assert_same(ours, whole, order=("page", "y", "x")):
    tables = [
        found.to_pandas().drop(columns="id").sort_values(list(order), ignore_index=True) for found in (ours, whole)
    ]
    assert len(whole) > 0
    pd.testing.assert_frame_equal(*tables, atol=2e-4, rtol=0)


def recipe_of(*steps):
    with open("recipe.toml", "w") as file:
        scene = '{ name = "photo", kind = "sample", image = "coins" }'
        file.write(f'version = 3\nscene = "photo"\nstep = [{", ".join([scene, *steps])}]')
    return ml.Recipe.open("recipe.toml")


@pytest.mark.parametrize("tile", [97, 200])
def test_blobs_across_seams_keep_their_outlines_numbers_zones_and_classes(tile):
    random = np.random.default_rng(tile)
    picture = ndimage.gaussian_filter(random.normal(size=(333, 410)), 2.5).astype("f4")
    # A ring and the dot within it share their centre, which lies on a corner of four tiles.
    radius = np.hypot(*np.ogrid[0.5 - tile : 333.5 - tile, 0.5 - tile : 410.5 - tile])
    picture[radius < 14] = np.where((radius < 3) | (abs(radius - 9) < 2), 1, 0)[radius < 14]
    groups = {"zones": {"left": (0, 0, 150, 300)}, "classes": {"small": {"area": (None, 20)}}}
    whole = ml.blobs(picture, 0.14, measure=True, keep={"area": (3, None)}, pixel_size="2um", **groups)
    ours = whole.recipe.run(picture, tile=tile, overlap=50)
    assert_same(ours, whole)
    pd.testing.assert_frame_equal(ours.counts().to_pandas(), whole.counts().to_pandas())
    np.testing.assert_array_equal(ours.labels > 0, whole.labels > 0)
    assert list(ours["area"]) == list(whole["area"])


@pytest.mark.parametrize("keywords", [{}, {"threshold": 0.7, "angles": (-10, 10)}])
def test_matches_across_seams(keywords):
    coins = ml.sample("coins")
    recipe, picture = ml.find(coins, boxes=[COIN], **keywords).recipe, np.tile(coins, (2, 2))
    # The box's own centre lies on a seam, at 205.5.
    ours, whole = recipe.run(picture, tile=206, overlap=80), recipe.run(picture)
    if keywords:
        centres = [np.column_stack([found["center_x"], found["center_y"]]) for found in (ours, whole)]
        assert len(ours) == len(whole) and np.linalg.norm(centres[0][:, None] - centres[1], axis=2).min(0).max() < 1
    else:
        assert_same(ours, whole)
    assert list(ours["score"]) == sorted(ours["score"], reverse=True) and list(ours["id"]) == list(
        range(1, len(ours) + 1)
    )


def test_filters_see_past_the_seams_of_a_stack_with_its_channels_first():
    recipe = recipe_of(
        '{ name = "flat", kind = "filter", input = "photo", settings = { op = "top-hat", size = 71 } }',
        '{ name = "soft", kind = "math", expression = "a.r / 2", inputs = { a = "flat" } }',
        '{ name = "blobs", kind = "blobs", input = "soft", settings = { threshold = 40, min_area = 200 } }',
    )
    coins = ml.sample("coins")
    stack = np.stack([[coins, coins // 2], [coins[::-1], coins]])
    ours = recipe.run(da.from_array(stack, chunks=(1, 1, 70, 90)), tile=150, channel_axis=1)
    assert_same(ours, recipe.run(stack, channel_axis=1))


@pytest.mark.parametrize(
    "words, recipe",
    [
        ("Otsu", lambda coins: ml.blobs(coins).recipe),
        ("too large for an overlap of 70", lambda coins: ml.blobs(coins, 60).recipe),
        ("Give 100 or more", lambda coins: ml.find(coins, boxes=[(0, 0, 60, 80)]).recipe),
        ("threshold of its own", lambda coins: ml.find(coins, coins[:30, :30], threshold="auto").recipe),
        ("no maximum", lambda coins: ml.find(coins, boxes=[COIN], max=3).recipe),
        ("excluded area", lambda coins: ml.find(coins, boxes=[COIN], exclude=COIN).recipe),
        ("`center_x` counts anew", lambda coins: ml.blobs(coins, 150, keep={"center_x": (0, 99)}).recipe),
        ("not tracked", lambda coins: ml.blobs(coins, 150, track_all=True).recipe),
        (
            "`ramp` needs the whole picture",
            lambda coins: recipe_of(
                '{ name = "ramp", kind = "math", expression = "a - x / 9", inputs = { a = "photo" } }',
                '{ name = "blobs", kind = "blobs", input = "ramp", settings = { threshold = 150 } }',
            ),
        ),
    ],
)
def test_what_would_depend_on_the_tiles_is_refused(words, recipe):
    coins = ml.sample("coins")
    with pytest.raises(ml.Error, match=words):
        recipe(coins).run(coins, tile=100, overlap=70)


@pytest.mark.parametrize("track_all", [False, True])
def test_files_and_frames_through_dask(track_all):
    frames = ml.sample("drift")[:12:2]
    for folder in ("first", "second"):
        os.mkdir(folder)
        for index, frame in enumerate(frames[:3] if folder == "first" else frames[3:]):
            np.save(f"{folder}/{index}.npy", frame)
    recipe = ml.find("first/0.npy", boxes=[(158, 90, 48, 46)], track_all=track_all).recipe
    whole = recipe.run(["first", "second"])
    ours = recipe.run(["first", "second"], scheduler="threads")
    pd.testing.assert_frame_equal(ours.to_pandas(), whole.to_pandas())
    np.testing.assert_array_equal(ours.annotate(4), whole.annotate(4))
    assert not track_all or ours.summary().to_pandas().equals(whole.summary().to_pandas())
    pd.testing.assert_frame_equal(
        recipe.run(da.from_array(frames, chunks=99)).to_pandas(), recipe.run(frames).to_pandas()
    )


@pytest.mark.parametrize("scheduler", [None, "threads"])
def test_a_bad_file_stops_the_run_unless_it_is_to_be_skipped(scheduler):
    np.save("good.npy", ml.sample("coins"))
    np.save("small.npy", np.zeros((9, 9)))
    with open("bad.png", "w") as file:
        file.write("no picture")
    recipe = ml.find("good.npy", boxes=[COIN]).recipe
    with pytest.raises(ml.FileError, match=r"bad\.png"):
        recipe.run(["good.npy", "bad.png"], scheduler=scheduler)
    with pytest.warns(ml.Note, match="left out"):
        found = recipe.run(["bad.png", "small.npy", "good.npy"], scheduler=scheduler, skip_errors=True)
    assert list(found.counts()["file"]) == ["good.npy"] and len(found.notes) == 2 and "small.npy" in found.notes[1]


def test_a_recipe_finds_its_files_from_another_folder():
    np.save("coins.npy", ml.sample("coins"))
    recipe = ml.find("coins.npy", boxes=[COIN]).recipe
    os.mkdir("elsewhere")
    os.chdir("elsewhere")
    for same in (recipe, pickle.loads(pickle.dumps(recipe))):
        found = same.run(ml.sample("coins"))
        assert len(found) == 24 and set(found["template"]) == {"coins.npy"}
