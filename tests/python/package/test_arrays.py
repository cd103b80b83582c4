"""Arrays of any type, order and shape go in, and come out as NumPy's users expect."""

import base64
import io
import pickle
import warnings

import cv2
import dask.array as da
import matchlight as ml
import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from PIL import Image
from scipy import ndimage

pytestmark = pytest.mark.filterwarnings("error::matchlight.Note")
COIN = (182, 102, 48, 46)


def noise(*shape):
    return np.random.default_rng(1).integers(0, 100, shape)


def unaligned(array):
    return np.frombuffer(b"." + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


def in_records(array):
    records = np.zeros(array.shape, [("flag", "u1"), ("value", array.dtype)])
    records["value"] = array
    return records["value"]


LAYOUTS = [
    np.ascontiguousarray,
    np.asfortranarray,
    unaligned,
    in_records,
    lambda array: array[::-1, ::-1, ::-1],
    lambda array: array[2:, 3:-1],
    lambda array: array[::2, ::3, 1],
    lambda array: array[..., 0].T,
    lambda array: np.broadcast_to(array[:1], array.shape),
]


@pytest.mark.parametrize("kind", ["?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"])
def test_every_type_byte_order_and_stride(kind):
    comes_as = np.dtype({"?": "u1", "u8": "i4", "i8": "i4", "f2": "f4"}.get(kind, kind))
    values = noise(13, 11, 3) % 2 if kind == "?" else noise(13, 11, 3) - 50 * (kind[0] != "u")
    for order, layout in [(order, layout) for order in "<>" for layout in LAYOUTS]:
        array = layout(values.astype(order + kind))
        expected = ndimage.maximum_filter(array.astype(comes_as), 3, mode="nearest", axes=(0, 1))
        result = ml.filter(array, "max", 3)
        np.testing.assert_array_equal(result, expected, strict=True)
        assert result.flags.writeable and result.flags.aligned and not np.shares_memory(result, array)


@pytest.mark.parametrize(
    "shape, channel_axis, spatial",
    [
        ((9, 8, 1), "auto", (0, 1)),
        ((6, 9, 8), "auto", (1, 2)),
        ((1, 9, 8), "auto", (1, 2)),
        ((2, 9, 8, 4), "auto", (1, 2)),
        ((3, 9, 8), 0, (1, 2)),
        ((9, 2, 8), 1, (0, 2)),
        ((5, 2, 9, 8), 1, (2, 3)),
        ((2, 5, 9, 8), 0, (2, 3)),
        ((7, 9, 3), None, (1, 2)),
    ],
)
def test_a_result_has_the_axes_of_its_input(shape, channel_axis, spatial):
    array = noise(*shape).astype("u1")
    expected = ndimage.minimum_filter(array, 3, mode="nearest", axes=spatial)
    np.testing.assert_array_equal(ml.filter(array, "min", 3, channel_axis=channel_axis), expected, strict=True)
    np.testing.assert_array_equal(ml.math("u8(a + 1)", a=array, channel_axis=channel_axis), array + 1, strict=True)


@pytest.mark.parametrize(
    "shape, channel_axis, frames", [((5, 2, 9, 8), 1, 0), ((2, 5, 9, 8), 0, 1), ((3, 9, 8), "auto", 0)]
)
def test_a_projection_takes_away_only_the_frames(shape, channel_axis, frames):
    array = noise(*shape).astype("u1")
    np.testing.assert_array_equal(ml.project(array, "max", channel_axis=channel_axis), array.max(frames), strict=True)


@pytest.mark.parametrize("shape", [(3, 40, 50), (2, 3, 40, 50), (40, 50, 6)])
def test_a_shape_that_could_be_read_otherwise_gets_a_note_at_the_callers_line(shape):
    with pytest.warns(ml.Note) as notes:
        ml.filter(noise(*shape), "min", 3)
    assert "channel_axis" in str(notes[0].message) and {note.filename for note in notes} == {__file__}


def test_a_fourth_channel_is_data_unless_it_is_said_to_be_alpha():
    scene = noise(40, 50, 4).astype("u1")
    template = scene[10:22, 20:33].copy()
    scores = ml.match_template(scene, template, cv2.TM_CCOEFF_NORMED)
    np.testing.assert_allclose(scores, cv2.matchTemplate(scene, template, cv2.TM_CCOEFF_NORMED), atol=1e-4)
    template[..., 3], template[:6] = 255, 0
    with warnings.catch_warnings(action="ignore"):
        assert ml.find(scene, template, alpha=True)["score"] == [1]
        assert ml.match_template(scene, template)[10, 20] < 0.5


@pytest.mark.parametrize("method", range(6))
def test_opencvs_methods_by_its_numbers(method):
    scene = noise(40, 50).astype("f4")
    expected = cv2.matchTemplate(scene, scene[5:17, 9:20], method)
    np.testing.assert_allclose(
        ml.match_template(scene, scene[5:17, 9:20], method), expected, atol=1e-4 * expected.max()
    )


def test_other_things_that_hold_pixels():
    coins = ml.sample("coins")
    assert len(ml.find(Image.fromarray(coins), boxes=np.array([[181.7, 102.2, 48, 46]]))) == 24
    assert ml.project([coins, coins // 2], "min").shape == coins.shape
    assert ml.filter([[1, 5, 2]], "max", 3).tolist() == [[5, 5, 5]]
    assert ml.blobs(np.ma.masked_equal([[9, 255, 9]], 255), 5).labels.tolist() == [[1, 0, 2]]


@pytest.mark.parametrize(
    "kind, words, attempt",
    [
        (ml.InputError, "no template", lambda a: ml.find(a)),
        (ml.InputError, "no template", lambda a: ml.find(a, boxes=[])),
        (ml.InputError, "None is no picture", lambda a: ml.find(None, a)),
        (ml.InputError, r"shape \(5,\) is no picture", lambda a: ml.blobs(np.zeros(5))),
        (ml.InputError, "needs at least one pixel", lambda a: ml.blobs(a[:0])),
        (ml.InputError, "no pictures", lambda a: ml.blobs(np.zeros((0, 9, 9)))),
        (ml.InputError, "float32", lambda a: ml.blobs(a.astype(complex))),
        (ml.InputError, "float32", lambda a: ml.blobs(a.astype(str))),
        (ml.InputError, "differ in size", lambda a: ml.project([a, a[1:]], "max")),
        (ml.InputError, "is one picture", lambda a: ml.track(a, boxes=[(1, 1, 5, 5)])),
        (ml.InputError, "channel_axis=2 does not fit", lambda a: ml.blobs(a, channel_axis=2)),
        (ml.InputError, "is not a box", lambda a: ml.find(a, boxes=[(1, 2, 3)])),
        (ml.InputError, r"boxes=\[\(x, y", lambda a: ml.find(a, boxes=7)),
        (ml.InputError, "box", lambda a: ml.find(a, boxes=[(15, 15, 9, 9)])),
        (ml.InputError, "Use one of: ", lambda a: ml.find(a, a, method="fastest")),
        (ml.InputError, "max cannot be `-1`", lambda a: ml.find(a, a, max=-1)),
        (ml.InputError, "takes no threshold", lambda a: ml.find(a, a, best=True, threshold=0.5)),
        (ml.InputError, "size=5", lambda a: ml.filter(a, "median")),
        (ml.InputError, r"\^", lambda a: ml.math("a +* 2", a=a)),
        (ml.InputError, "stacks of one length", lambda a: ml.math("a + b", a=[a] * 5, b=[a] * 6)),
        (ml.InputError, "no frame 5", lambda a: ml.align([a] * 5, 5)),
        (ml.InputError, "no frame 1", lambda a: ml.blobs(a).annotate(1)),
        (ml.InputError, "nothing is tracked", lambda a: ml.blobs(a).summary()),
        (ml.InputError, "x, y and z", lambda a: ml.Orbitals().evaluate(a)),
        (ml.LimitError, "32,768", lambda a: ml.blobs(np.broadcast_to(np.uint8(0), (40_000, 40_000)))),
        (ml.LimitError, "in tiles", lambda a: ml.blobs(da.zeros((10**6, 10**6, 3), chunks=-1))),
        (ml.InputError, "float32", lambda a: ml.blobs(a.astype(object))),
        (ml.FileError, "no such file", lambda a: ml.find("missing.png", a)),
        (ml.FileError, "no such file", lambda a: ml.Recipe.open("missing.toml")),
        (TypeError, "Did you mean 'threshold'", lambda a: ml.find(a, a, treshold=0.5)),
        (KeyError, "There are: page", lambda a: ml.blobs(a)["radius"]),
    ],
)
def test_a_mistake_raises_its_kind_of_error(kind, words, attempt):
    with pytest.raises(kind, match=words) as raised:
        attempt(noise(20, 20).astype("u1"))
    assert type(pickle.loads(pickle.dumps(raised.value))) is kind


def test_an_uncertain_count_says_so():
    with pytest.warns(ml.Note, match="uncertain"):
        found = ml.find(ml.sample("nuclei"), boxes=[(108, 199, 20, 22)])
    least, most = found.range
    assert least <= len(found) < most and f"from {least} to {most}" in found.notes[-1] + repr(found)


def test_a_table_has_the_same_types_with_rows_and_without():
    coins = ml.sample("coins")
    some, none = (ml.blobs(coins, level, measure=True).to_pandas() for level in (200, 300))
    assert len(some) and none.empty and some.dtypes.equals(none.dtypes)
    assert (some.dtypes["area"], some.dtypes["on_border"]) == (np.int64, bool)
    pd.testing.assert_frame_equal(pd.DataFrame(list(ml.blobs(coins, 200, measure=True))), some)


@pytest.mark.parametrize("tiles, size", [(1, (384, 303)), (4, (768, 152))])
def test_a_notebook_gets_the_marked_picture(tiles, size):
    found = ml.find(np.tile(ml.sample("coins"), (1, tiles)), boxes=[COIN], threshold=0.75)
    page = found._repr_html_()
    picture = Image.open(io.BytesIO(base64.b64decode(page.split("base64,")[1].split('"')[0])))
    red, _, blue = np.asarray(picture).astype(int).transpose(2, 0, 1)
    assert picture.size == size and (blue - red > 60).sum() > 1000 and f"{8 * tiles} objects" in page


def test_results_recipes_and_orbitals_survive_a_pickle():
    coins = ml.sample("coins")
    found = ml.blobs(np.dstack([coins, coins]), min_area=500, measure=True, zones={"top": (0, 0, 384, 90)})
    again = pickle.loads(pickle.dumps(found))
    for other in (again, pickle.loads(pickle.dumps(found.recipe)).run()):
        pd.testing.assert_frame_equal(other.to_pandas(), found.to_pandas())
        pd.testing.assert_frame_equal(other.counts().to_pandas(), found.counts().to_pandas())
        np.testing.assert_array_equal(other.labels, found.labels)
        np.testing.assert_array_equal(other.annotate(), found.annotate())
    band = ml.Orbitals(band=1)
    assert pickle.loads(pickle.dumps(band)).evaluate([1, 2, 3]) == band.evaluate([1, 2, 3])


def test_a_pickle_of_the_first_package_opens():
    found = pickle.loads((ROOT / "tests/saved/objects-1.pickle").read_bytes())
    assert found.labels.tolist() == [[1, 1, 0, 0], [0, 0, 0, 2]] and list(found["zone"]) == ["left", ""]
    assert list(found.recipe.run()["area"]) == list(found["area"]) == [2, 1]
