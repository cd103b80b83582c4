"""Measurements against scikit-image, and regions as Shapely reads them."""

import json
import zipfile

import numpy as np
import pytest
import scipy.ndimage
import shapely
import skimage.measure
import tifffile
from conftest import ROOT, matchlight, run

SIZES = {
    "area": "area",
    "diameter": "equivalent_diameter_area",
    "perimeter": "perimeter",
    "major_axis": "axis_major_length",
    "minor_axis": "axis_minor_length",
}
COINS = ["match", ROOT / "assets/samples/coins.png", "--template-box", "182,102,48,46"]


def speckles(sigma, shape=(83, 131)):
    """Blobs with holes, thin arms and single pixels, above the level 0."""
    return scipy.ndimage.gaussian_filter(np.random.default_rng(2).normal(size=shape), sigma).astype("float32")


def blobs(folder, image, *flags):
    np.save(folder / "in.npy", image)
    rows = matchlight("blobs", folder / "in.npy", "--threshold", 0, "--labels", folder / "labels.npy", *flags)
    return rows, np.load(folder / "labels.npy")


@pytest.mark.parametrize("sigma", [0, 0.7, 3])
def test_sizes_and_means_are_regionprops(tmp_path, sigma):
    image = speckles(sigma) - 0.5 * (sigma == 0)
    rows, labels = blobs(tmp_path, image, "--measure")
    assert list(rows[0])[12:] == ["id", *SIZES, "on_border", "mean_0", "mean_1", "mean_2", "mean_3"]
    inner = np.setdiff1d(labels, np.r_[labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    for row, region in zip(rows, skimage.measure.regionprops(labels, image), strict=True):
        assert [float(row[name]) for name in SIZES] == pytest.approx(
            [region[name] for name in SIZES.values()], abs=1e-4
        )
        assert float(row["mean_0"]) == pytest.approx(region.intensity_mean, rel=1e-5)
        assert row["on_border"] == ("false" if region.label in inner else "true")


@pytest.mark.parametrize("sides", [(0.25, 0.25), (0.5, 2.0)])
def test_a_file_that_states_its_pixel_size_gets_sizes_in_its_unit(tmp_path, sides):
    path, resolution = tmp_path / "in.tif", (1 / sides[0], 1 / sides[1])
    tifffile.imwrite(path, speckles(3), imagej=True, resolution=resolution, metadata={"unit": "um"})
    command = ["blobs", path, "--threshold", 0, "--measure"]
    rows = matchlight(*command, "--labels", tmp_path / "labels.npy")
    regions = skimage.measure.regionprops(np.load(tmp_path / "labels.npy"), spacing=sides[::-1])
    for row, region in zip(rows, regions, strict=True):
        for name, theirs in SIZES.items():
            if name == "perimeter" and sides[0] != sides[1]:
                assert row["perimeter_in_unit"] == ""
            else:
                assert float(row[f"{name}_in_unit"]) == pytest.approx(region[theirs], rel=1e-6, abs=1e-6)
    kept = matchlight(*command, "--keep", "area_in_unit=20:")
    assert 0 < len(kept) < len(rows) and kept == [row for row in rows if float(row["area_in_unit"]) >= 20]


def test_limits_drop_rows_and_labels_alike_and_leave_the_ids(tmp_path):
    every, all_labels = blobs(tmp_path, speckles(1) - 0.2, "--measure")
    rows, labels = blobs(tmp_path, speckles(1) - 0.2, "--measure", "--keep", "Area=5:40", "--keep", "on_border=0:0")
    expected = [row for row in every if 5 <= int(row["area"]) <= 40 and row["on_border"] == "false"]
    assert len(rows) > 5 and rows == expected
    assert np.array_equal(labels, all_labels * np.isin(all_labels, [int(row["id"]) for row in rows]))


@pytest.mark.parametrize("sigma", [0, 1])
def test_geojson_polygons_are_valid_and_hold_exactly_the_pixels(tmp_path, sigma):
    rows, labels = blobs(tmp_path, speckles(sigma, (40, 50)), "--rois", tmp_path / "rois.geojson")
    text = (tmp_path / "rois.geojson").read_text()
    ids = [feature["properties"]["id"] for feature in json.loads(text)["features"]]
    assert ids == [int(row["id"]) for row in rows]
    y, x = np.indices(labels.shape) + 0.5
    for label, polygon in zip(ids, shapely.from_geojson(text).geoms, strict=True):
        assert polygon.is_valid, shapely.is_valid_reason(polygon)
        assert np.array_equal(shapely.contains_xy(polygon, x, y), labels == label)


def test_matches_without_outlines_give_their_boxes_and_no_sizes(tmp_path):
    rows = matchlight(*COINS, "--measure", "--labels", tmp_path / "labels.npy", "--rois", tmp_path / "rois.geojson")
    labels, boxes = np.load(tmp_path / "labels.npy"), shapely.from_geojson((tmp_path / "rois.geojson").read_text())
    assert len(rows) == 24
    for row, box in zip(rows, boxes.geoms, strict=True):
        centre = [float(row["center_x"]), float(row["center_y"])]
        assert labels[round(centre[1]), round(centre[0])] == int(row["id"]) and row["area"] == ""
        assert [box.area, box.centroid.x - 0.5, box.centroid.y - 0.5] == pytest.approx([48 * 46, *centre], abs=0.02)


def test_a_stack_gives_a_stack_of_labels_and_one_set_of_regions(tmp_path):
    tifffile.imwrite(tmp_path / "in.tif", [speckles(3), -speckles(3)])
    command = ["blobs", tmp_path / "in.tif", "--threshold", 0]
    rows = matchlight(*command, "--labels", tmp_path / "labels.tif", "--rois", tmp_path / "set.zip")
    names = [f"{int(row['page']) + 1:04}-{int(row['id']):04}.roi" for row in rows]
    assert zipfile.ZipFile(tmp_path / "set.zip").namelist() == names
    assert np.array_equal(tifffile.imread(tmp_path / "labels.tif") > 0, tifffile.imread(tmp_path / "in.tif") > 0)
    matchlight(*command, "--rois", f"{tmp_path}/each/")
    assert sorted(path.name for path in (tmp_path / "each").iterdir()) == ["in-0-rois.geojson", "in-1-rois.geojson"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--keep area=9:99", "Outline the matches"),
        ("--keep position_x=0:9", "does not state its pixel size"),
        ("--keep size=0:9", "`size` is not a column"),
        ("--keep area=9", "not a limit"),
        ("--labels labels.jpg", "would change the labels"),
        ("--rois rois.csv", ".geojson"),
    ],
)
def test_what_cannot_be_measured_or_saved_is_refused(tmp_path, flags, cause):
    result = run(*COINS, *flags.split(), cwd=tmp_path)
    assert result.returncode == 2 and cause in result.stderr and not list(tmp_path.iterdir())
