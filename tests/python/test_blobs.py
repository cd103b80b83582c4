"""Blobs against SciPy's `label`, and Otsu's level against its definition."""

import numpy as np
import pytest
import scipy.ndimage
from conftest import matchlight, run
from PIL import Image

CORNERS_TOO = np.ones((3, 3))


def blobs(folder, image, *flags):
    np.save(folder / "in.npy", image)
    rows = matchlight("blobs", folder / "in.npy", "--labels", folder / "labels.npy", *flags)
    return rows, np.load(folder / "labels.npy")


def clouds(sample, shape=(83, 131), sigma=1.2):
    smooth = scipy.ndimage.gaussian_filter(np.random.default_rng(1).normal(size=shape), sigma)
    return (100 + 20 * smooth / smooth.std()).astype(sample)


def otsu(image):
    """The level that leaves the least variance within the two classes, found by trying each."""
    if image.dtype.kind == "f":
        counts, edges = np.histogram(image.astype(float), 256)
        levels = (edges[1:] + edges[:-1]) / 2
        values = np.repeat(levels, counts)
    else:
        levels, values = np.unique(image), image.ravel().astype(float)

    def within(level):
        return sum(part.var() * part.size for part in [values[values <= level], values[values > level]])

    return min(levels[:-1], key=within)


@pytest.mark.parametrize(
    ("sample", "shape", "sigma"),
    [("uint8", (83, 131), 0), ("int16", (1, 200), 1), ("uint16", (200, 1), 1), ("float32", (83, 131), 1.2)],
)
@pytest.mark.parametrize("dark", [False, True])
def test_labels_and_rows_are_scipys(tmp_path, sample, shape, sigma, dark):
    image = clouds(sample, shape, sigma)
    level = 94 if dark else 106
    rows, labels = blobs(tmp_path, image, "--threshold", level, *["--dark"] * dark)
    expected, count = scipy.ndimage.label(image < level if dark else image > level, CORNERS_TOO)
    assert count > 5 and np.array_equal(labels, expected.reshape(labels.shape))
    assert [int(row["id"]) for row in rows] == list(range(1, count + 1))
    for row, (down, across) in zip(rows, scipy.ndimage.find_objects(expected), strict=True):
        ys, xs = np.nonzero(expected == int(row["id"]))
        bounds = [across.start, down.start, across.stop - across.start, down.stop - down.start, len(xs)]
        assert [int(row[name]) for name in ["x", "y", "width", "height", "area"]] == bounds
        assert [float(row["center_x"]), float(row["center_y"])] == pytest.approx([xs.mean(), ys.mean()], abs=1e-4)


@pytest.mark.parametrize("sample", ["uint8", "int16", "float32"])
def test_otsus_level_parts_light_from_dark(tmp_path, sample):
    image = clouds(sample)
    light = image > otsu(image)
    assert np.array_equal(blobs(tmp_path, image)[1] > 0, light)
    assert np.array_equal(blobs(tmp_path, image, "--dark")[1] > 0, ~light)


def test_small_blobs_are_dropped_and_the_others_numbered_without_gaps(tmp_path):
    image = clouds("uint8")
    every, _ = scipy.ndimage.label(image > 120, CORNERS_TOO)
    areas = np.bincount(every.ravel())
    assert 9 in areas and 8 in areas
    expected, _ = scipy.ndimage.label((every > 0) & (areas[every] >= 9), CORNERS_TOO)
    assert np.array_equal(blobs(tmp_path, image, "--threshold", 120, "--min-area", 9)[1], expected)


def test_colours_go_by_luma_and_missing_values_are_in_no_blob(tmp_path):
    colour = np.random.default_rng(1).integers(0, 256, (40, 50, 3), dtype="uint8")
    Image.fromarray(colour).save(tmp_path / "colour.png")
    matchlight("blobs", tmp_path / "colour.png", "--threshold", 150.0005, "--labels", tmp_path / "labels.png")
    expected, _ = scipy.ndimage.label(colour @ [0.299, 0.587, 0.114] > 150.0005, CORNERS_TOO)
    assert np.array_equal(np.array(Image.open(tmp_path / "labels.png")), expected)
    holed = clouds("float32")
    holed[20:30] = np.nan
    for flags in [[], ["--dark"]]:
        labels = blobs(tmp_path, holed, *flags)[1]
        assert labels.any() and not labels[20:30].any()


def test_a_flat_picture_has_none_and_too_many_are_refused(tmp_path):
    dots = np.zeros((700, 700), "uint8")
    np.save(tmp_path / "flat.npy", dots)
    flat = run("blobs", tmp_path / "flat.npy", "--dark", "--counts")
    assert flat.returncode == 1 and flat.stdout.endswith(",0\n") and "flat" in flat.stderr
    dots[::2, ::2] = 255
    assert blobs(tmp_path, dots[:540, :540])[1].max() == 270 * 270
    np.save(tmp_path / "dots.npy", dots)
    refused = run("blobs", tmp_path / "dots.npy")
    assert refused.returncode == 2 and "122500 blobs" in refused.stderr and "least area" in refused.stderr
