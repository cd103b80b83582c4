"""The package gives what the command line gives, from the same pixels and with the same defaults."""

import re
import shutil

import matchlight as ml
import numpy as np
import pytest
import tifffile
from conftest import ROOT, matchlight, run

pytestmark = [pytest.mark.filterwarnings("ignore::matchlight.Note"), pytest.mark.usefixtures("in_empty_folder")]
COIN = (182, 102, 48, 46)
BOX = "--template-box 182,102,48,46"


def assert_same(table, rows, apart_from=("file", "template")):
    assert len(table) == len(rows) > 0
    for name in rows[0].keys() - set(apart_from):
        printed, column = [row[name] for row in rows], table[name]
        if column.dtype.kind in "if":
            np.testing.assert_array_equal(column, [float(cell or "nan") for cell in printed], name)
        else:
            assert [str(cell).lower() for cell in column] == [cell.lower() for cell in printed], name


def saved(**arrays):
    for name, array in arrays.items():
        np.save(f"{name}.npy", array)
    return next(iter(arrays.values()))


def command(line):
    return matchlight(*line.split())


@pytest.mark.parametrize(
    "flags, keywords",
    [
        ("", {}),
        ("--threshold 0.7 --max 9 --overlap 0.1", {"threshold": 0.7, "max": 9, "overlap": 0.1}),
        ("--best --region 0,150,384,153", {"best": True, "region": (0, 150, 384, 153)}),
        ("--method sqdiff-normed --path fft", {"method": "sqdiff-normed", "path": "fft"}),
        ("--angles -20:20 --scales 0.8:1.3 --mirror", {"angles": (-20, 20), "scales": (0.8, 1.3), "mirror": True}),
        ("--method shape --polarity any --contrast 0.5", {"method": "shape", "polarity": "any", "contrast": 0.5}),
        ("--learn --means", {"learn": True, "means": True}),
        (
            "--add 20,20 --remove 335,44 --exclude 0,220,384,83",
            {"add": (20, 20), "remove": [(335, 44)], "exclude": [(0, 220, 384, 83)]},
        ),
        (
            "--keep mean_0=110: --class dark:mean_0=:125 --zone top=0,0,384,90 --pixel-size 0.4mm",
            {
                "keep": {"mean_0": (110, None)},
                "classes": {"dark": {"mean_0": (None, 125)}},
                "zones": {"top": (0, 0, 384, 90)},
                "pixel_size": "0.4 mm",
            },
        ),
    ],
)
def test_a_search_from_a_box(flags, keywords):
    found = ml.find(saved(a=ml.sample("coins")), boxes=[COIN], **keywords)
    assert_same(found, command(f"match a.npy {BOX} {flags} --labels labels.npy"))
    np.testing.assert_array_equal(found.labels, np.load("labels.npy"))
    assert_same(found.counts(), command(f"match a.npy {BOX} {flags} --counts --ranges"))


def test_the_objects_method_with_its_sizes_regions_and_picture():
    nuclei = saved(a=ml.sample("sparse-nuclei")[:128, 130:258])
    found = ml.find(nuclei, boxes=[(58, 12, 18, 18)], method="objects", measure=True)
    flags = "--method objects --measure --labels labels.npy --annotate marked.npy --rois theirs.geojson"
    assert_same(found, command(f"match a.npy --template-box 58,12,18,18 {flags}"))
    np.testing.assert_array_equal(found.labels, np.load("labels.npy"))
    np.testing.assert_array_equal(found.annotate(), np.load("marked.npy"))
    found.save_rois("ours.geojson")
    ours, theirs = (re.findall(r'"coordinates":[^}]*', open(f"{name}.geojson").read()) for name in ("ours", "theirs"))  # noqa: SIM115
    assert ours == theirs and len(ours) == len(found)


def test_templates_kinds_masks_and_channels():
    cat = ml.sample("cat")
    eye, nose = cat[85:147, 135:209], cat[215:265, 235:295]
    five, disk = np.dstack([cat, cat[..., :2]]), np.hypot(*np.ogrid[-31:31, -37:37]) < 30
    saved(a=cat, eye=eye, nose=nose, five=five, disk=disk)
    assert_same(ml.find(cat, eye), command("match a.npy -t eye.npy"))
    assert_same(ml.find(cat, eye, mask=disk, grey=True), command("match a.npy -t eye.npy --mask disk.npy --grey"))
    assert_same(ml.find(five, eye, channels=[3, 1]), command("match five.npy -t eye.npy --channels 3,1"))
    assert list(ml.find(cat, {"eye": eye, "nose": [nose]}).counts()["template"]) == ["eye", "nose"]
    kinds = ml.find(cat, boxes={"eye": (135, 85, 74, 62), "nose": [(235, 215, 60, 50)]})
    assert_same(
        kinds, command("match a.npy --template-box eye=135,85,74,62 --template-box nose=235,215,60,50"), ["file"]
    )
    assert_same(ml.find("a.npy", ["eye.npy", "nose.npy"]), command("match a.npy -t eye.npy -t nose.npy"), [])


def test_a_file_keeps_its_pixel_size_and_times():
    frames = ml.sample("drift")[:3]
    metadata = {"axes": "TYX", "unit": "um", "finterval": 2.5}
    tifffile.imwrite("a.tif", frames, imagej=True, resolution=(2, 2), metadata=metadata)
    found = ml.blobs("a.tif", 140, min_area=300, measure=True)
    assert "area_in_unit" in found and found.labels.shape == frames.shape
    assert_same(found, command("blobs a.tif --threshold 140 --min-area 300 --measure --times"), [])
    np.testing.assert_array_equal(ml.read("a.tif"), frames)


def test_blobs():
    nuclei = saved(a=ml.sample("sparse-nuclei"))
    assert_same(ml.blobs(nuclei), command("blobs a.npy"))
    assert_same(ml.blobs(nuclei, keep={"on_border": False}), command("blobs a.npy --keep on_border=0:0"))
    assert_same(ml.blobs(nuclei, 30, dark=True, measure=True), command("blobs a.npy --threshold 30 --dark --measure"))


@pytest.mark.parametrize("flag, keywords", [("--track", {}), ("--track-all", {"track_all": True})])
def test_tracks(flag, keywords):
    # A frame that is there twice is still two frames.
    stack = saved(a=ml.sample("drift")[[0, 6, 6, 12, 0, 18]])
    tracks = ml.track(stack, boxes=[(158, 90, 48, 46)], **keywords)
    assert_same(tracks, command(f"match a.npy --template-box 158,90,48,46 {flag}"))
    assert_same(tracks.summary(), command(f"match a.npy --template-box 158,90,48,46 {flag} --summary"))


def test_an_alignment_and_projections():
    stack = saved(a=ml.sample("drift")[[0, 8, 8, 16, 24], :140, :160])
    steady, shifts = ml.align(stack)
    rows = command("align a.npy -o steady.npy")
    np.testing.assert_array_equal(steady, np.load("steady.npy"))
    np.testing.assert_allclose(shifts, [[float(row["shift_x"]), float(row["shift_y"])] for row in rows], atol=6e-5)
    assert list(shifts["status"]) == [row["status"] for row in rows]
    np.testing.assert_allclose(ml.align(stack, -1)[1][:, 0], [-6, -4, -4, -2, 0], atol=0.1)
    moved, shift = ml.align(stack[3], stack[0])
    assert moved.shape == stack[0].shape and shift["shift_x"] == pytest.approx([4], abs=0.1)
    for op in ("mean", "median", "min", "max"):
        command(f"project a.npy --op {op} -o out.npy")
        np.testing.assert_array_equal(ml.project(stack, op), np.load("out.npy"), strict=True)


KERNEL = np.array([[1.0, 0, -2], [0.5, 3, 0]])


@pytest.mark.parametrize(
    "flags, keywords",
    [
        ("--op median --size 9", {"op": "median", "size": 9}),
        ("--percentile 20 --size 5 --shape disk", {"percentile": 20, "size": 5, "shape": "disk"}),
        (
            "--op max --shape footprint.npy --border wrap",
            {"op": "max", "shape": np.eye(3, dtype=bool), "border": "wrap"},
        ),
        ("--op gaussian --sigma 1.5 --border constant=7", {"op": "gaussian", "sigma": 1.5, "border": "constant=7"}),
        ("--kernel kernel.npy", {"kernel": KERNEL}),
    ],
)
def test_filters(flags, keywords):
    cat = ml.sample("cat")
    stack = saved(a=np.stack([cat[:61, :47], cat[99:160, 200:247]]), footprint=np.eye(3, dtype=bool), kernel=KERNEL)
    command(f"filter a.npy {flags} -o out.npy")
    np.testing.assert_array_equal(ml.filter(stack, **keywords), np.load("out.npy"), strict=True)


def test_scores_and_math():
    coins, stack = ml.sample("coins"), ml.sample("drift")[:5]
    saved(a=coins, t=coins[102:148, 182:230], s=stack, r=stack[::-1], one=stack[2])
    command("match a.npy -t t.npy --map out.npy")
    np.testing.assert_array_equal(ml.match_template(coins, coins[102:148, 182:230]), np.load("out.npy"), strict=True)
    command("math (a-b)/c a=s.npy b=r.npy c=one.npy -o out.npy")
    np.testing.assert_array_equal(
        ml.math("(a-b)/c", a=stack, b=stack[::-1], c=stack[2]), np.load("out.npy"), strict=True
    )


def test_orbitals():
    points = np.random.default_rng(1).uniform(-4, 4, (2, 5, 3))
    np.savetxt("points.csv", points.reshape(-1, 3), delimiter=",")
    rows = command("orbital --band 2 --points points.csv")
    printed = np.float32([list(row.values())[3:] for row in rows]).view(np.complex64).reshape(2, 5, 5)
    value, gradient, laplacian = ml.Orbitals(band=2).derivatives(points)
    np.testing.assert_array_equal(np.dstack([value, gradient, laplacian]), printed)
    np.testing.assert_allclose(ml.Orbitals(band=1, bands=2).evaluate(points)[..., 1], value, atol=1e-3)


@pytest.mark.parametrize("name", ["version-1.toml", "version-2.toml", "learned.toml"])
def test_recipes_of_released_versions(name):
    shutil.copy(ROOT / "assets/samples/coins.png", ".")
    path = shutil.copytree(ROOT / "tests/recipes", "recipes") + f"/{name}"
    assert_same(ml.Recipe.open(path).run(), matchlight("run", path), [])


def test_a_recipe_goes_both_ways():
    coins = ml.sample("coins")
    pair = np.dstack([coins, 255 - coins // 2])
    saved(a=np.dstack([coins[::-1], coins, pair]), b=np.dstack([coins, coins, pair[:, ::-1]]), pair=pair[::-1])
    command(f"match a.npy {BOX} --channels 2,3 --save-recipe theirs.toml")
    assert_same(ml.Recipe.open("theirs.toml").run(np.load("b.npy")), command("run theirs.toml b.npy"), ["file"])
    found = ml.find(pair, boxes=[COIN], means=True, remove=(335, 44))
    found.recipe.save("ours.toml")
    assert_same(found.with_rejected(), command("run ours.toml --rejected"))
    assert_same(found.recipe.run(pair[::-1]), command("run ours.toml pair.npy"))
    command("run ours.toml pair.npy -o scores.npy")
    np.testing.assert_array_equal(found.recipe.image(pair[::-1]), np.load("scores.npy"))


def test_every_flag_is_a_keyword_or_a_part_of_the_result():
    from matchlight._keywords import Blobs, Search

    renamed = {"template_box": "boxes", "class": "classes", "zone": "zones", "keep_mean": "keep"}
    of_result = {"map", "labels", "rois", "annotate", "zoom", "counts", "ranges", "summary", "rejected", "times"}
    of_command = {"json", "explain", "save_recipe", "adapter", "help"}
    for name, keywords in [
        ("match", Search.__optional_keys__ | {"template", "boxes", "mask"}),
        ("blobs", Blobs.__optional_keys__ - {"alpha"} | {"threshold"}),
    ]:
        flags = [
            flag.replace("-", "_") for flag in re.findall(r"^ +(?:-\w, )?--([\w-]+)", run(name, "-h").stdout, re.M)
        ]
        assert {renamed.get(flag, flag) for flag in flags} - of_result - of_command == keywords - {"channel_axis"}
