"""TIFF files that tifffile writes read back equal, and tifffile reads ours."""

import itertools
import random

import numpy as np
import pytest
import tifffile
from conftest import facts, matchlight, read, run
from PIL import Image, ImageOps

TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]
COMPRESSIONS = [None, "lzw", "zlib", "zstd", "packbits", "lzma"]
BLOCKS = [{}, {"rowsperstrip": 5}, {"tile": (16, 32)}]
UPRIGHT = {
    1: lambda a: a,
    2: lambda a: a[:, ::-1],
    3: lambda a: a[::-1, ::-1],
    4: lambda a: a[::-1],
    5: lambda a: a.swapaxes(0, 1),
    6: lambda a: a.swapaxes(0, 1)[:, ::-1],
    7: lambda a: a.swapaxes(0, 1)[::-1, ::-1],
    8: lambda a: a.swapaxes(0, 1)[::-1],
}


def noise(shape, dtype="u1", bits=None, seed=1):
    generator, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "f":
        return generator.normal(0, 100, shape).astype(dtype)
    bits = min(bits or 8 * dtype.itemsize, 50)
    low = -(2 ** (bits - 1)) if dtype.kind == "i" else 0
    return generator.integers(low, low + 2**bits, shape).astype(dtype)


@pytest.mark.parametrize("dtype", TYPES)
def test_every_type_under_every_way_to_store_it(dtype, tmp_path):
    choose = random.Random(dtype)
    for seed, (compression, blocks, samples) in enumerate(itertools.product(COMPRESSIONS, BLOCKS, [1, 2, 3, 4, 7])):
        data = noise((23, 37, samples), dtype, seed=seed)
        is_planar, orientation = samples > 1 and choose.random() < 0.5, choose.randint(1, 8)
        options = {
            "compression": compression,
            "predictor": compression not in (None, "packbits") and dtype not in ("u8", "i8") and choose.random() < 0.7,
            "photometric": "rgb" if samples > 2 and choose.random() < 0.5 else "minisblack",
            "planarconfig": None if samples == 1 else "separate" if is_planar else "contig",
            "byteorder": choose.choice("<>"),
            "bigtiff": choose.random() < 0.3,
            **blocks,
        }
        stored = np.moveaxis(data, 2, 0) if is_planar else data.squeeze()
        tifffile.imwrite(tmp_path / "a.tif", stored, extratags=[(274, "H", 1, orientation)], **options)
        chosen = choose.sample(range(samples), 4) if samples > 4 else list(range(samples))
        found = read(tmp_path / "a.tif", "--channels", ",".join(map(str, chosen)))
        assert np.array_equal(found, UPRIGHT[orientation](data)[..., chosen].squeeze()), (options, samples, orientation)


def by_hand(path, data, bits, is_signed=False, fill_order=1):
    """tifffile packs no more than 32 bits, and neither signed samples nor the other fill order."""
    digits = [[int(value) >> bit & 1 for value in row for bit in reversed(range(bits))] for row in data]
    packed = np.packbits(np.array(digits, "u1"), axis=1, bitorder="big" if fill_order == 1 else "little")
    tifffile.imwrite(path, packed, metadata=None, extratags=[(265, "H", 1, fill_order), (340, "H", 1, 1 + is_signed)])
    with tifffile.TiffFile(path, mode="r+") as file:
        tags = file.pages[0].tags
        tags[256].overwrite(data.shape[1])
        tags[258].overwrite(bits)
        # tifffile keeps FillOrder and SampleFormat to itself, so they were written as their neighbours.
        for code, stand_in in [(266, 265), (339, 340)]:
            file.filehandle.seek(tags[stand_in].offset)
            file.filehandle.write(code.to_bytes(2, "little"))


def test_every_depth(tmp_path):
    for bits in range(1, 65):
        data = noise((5, 13), "u8", bits)
        # Fewer than 8 bits are stretched to 255.
        expected = np.round(data * 255 / (2**bits - 1)) if bits < 8 else data
        if bits <= 32:
            narrow = data.astype("u1" if bits <= 8 else "u2" if bits <= 16 else "u4")
            tifffile.imwrite(tmp_path / "a.tif", narrow, bitspersample=bits)
            assert np.array_equal(read(tmp_path / "a.tif"), expected), bits
        if bits not in (16, 32, 64):
            by_hand(tmp_path / "a.tif", data, bits, fill_order=1 + bits % 2)
            assert np.array_equal(read(tmp_path / "a.tif"), expected), bits
            by_hand(tmp_path / "a.tif", signed := noise((5, 13), "i8", bits), bits, is_signed=True)
            assert np.array_equal(read(tmp_path / "a.tif"), signed), bits


@pytest.mark.parametrize("compression", ["group3", "group4", "tiff_lzw", "packbits"])
def test_black_and_white_scans(compression, tmp_path):
    data = noise((19, 43)) > 200
    Image.fromarray(data).save(tmp_path / "a.tif", compression=compression)
    assert np.array_equal(read(tmp_path / "a.tif"), 255 * data)


@pytest.mark.parametrize(("mode", "compression"), [("RGB", "jpeg"), ("YCbCr", "jpeg"), ("CMYK", "raw"), ("L", "jpeg")])
def test_other_colours_are_as_pillow_shows_them(mode, compression, tmp_path):
    y, x = np.mgrid[:40, :56]
    Image.fromarray(np.dstack([4 * x, 5 * y, x + y]).astype("u1")).convert(mode).save(
        tmp_path / "a.tif", compression=compression
    )
    shown = np.asarray(Image.open(tmp_path / "a.tif").convert("L" if mode == "L" else "RGB"), float)
    assert np.abs(read(tmp_path / "a.tif") - shown).mean() < 1


@pytest.mark.parametrize("compression", [None, "lzw"])
def test_sparse_tiles_hold_the_value_for_no_data(compression, tmp_path):
    tiles = [noise((16, 16), "i2"), None, None, noise((16, 16), "i2", seed=2)]
    for fill, tags in [(0, []), (-999, [(42113, "s", 0, "-999")])]:
        options = {"shape": (32, 32), "dtype": "i2", "tile": (16, 16), "compression": compression, "extratags": tags}
        tifffile.imwrite(tmp_path / "a.tif", iter(tiles), **options)
        gap = np.full((16, 16), fill)
        assert np.array_equal(read(tmp_path / "a.tif"), np.block([[tiles[0], gap], [gap, tiles[3]]]))


@pytest.mark.parametrize(("dtype", "stated"), [("f2", "-999"), ("f4", "-3.4028234663852886e+38"), (">f8", "-9999")])
def test_the_value_for_no_data_is_nan_among_floats(dtype, stated, tmp_path):
    heights = noise((9, 11), "f2").astype(dtype)
    heights[2:5, 3] = float(stated)
    tifffile.imwrite(tmp_path / "a.tif", heights, extratags=[(42113, "s", 0, stated)])
    heights[2:5, 3] = np.nan
    assert np.array_equal(read(tmp_path / "a.tif"), heights, equal_nan=True)


def test_palettes_and_what_is_only_for_show(tmp_path):
    path, indices, colours = tmp_path / "a.tif", noise((9, 11)), noise((3, 256), seed=2).astype("u2")
    for entries in [colours * 257, colours]:
        tifffile.imwrite(path, indices, photometric="palette", colormap=entries)
        assert np.array_equal(read(path), colours.T[indices])
    picture = Image.fromarray(np.dstack([indices, alpha := noise((9, 11), seed=3)]), "PA")
    picture.putpalette(colours.T.astype("u1").tobytes())
    picture.save(path)
    assert np.array_equal(read(path), np.dstack([colours.T[indices], alpha])) and facts(path)["alpha"] == "yes"
    tifffile.imwrite(path, indices, imagej=True, colormap=colours * 257)
    assert np.array_equal(read(path), indices)
    tifffile.imwrite(path, indices, photometric="miniswhite")
    assert np.array_equal(read(path), 255 - indices)


def test_alpha_is_only_what_the_file_calls_so_and_stays_so(tmp_path):
    for samples, kind in itertools.product([2, 4], ["unspecified", "unassalpha", "assocalpha"]):
        options = {"photometric": "rgb" if samples == 4 else "minisblack", "planarconfig": "contig"}
        tifffile.imwrite(tmp_path / "a.tif", noise((9, 11, samples)), extrasamples=[kind], **options)
        matchlight("math", "a", f"a={tmp_path / 'a.tif'}", "-o", tmp_path / "b.tif")
        assert {facts(tmp_path / name)["alpha"] for name in ["a.tif", "b.tif"]} == {
            "no" if kind == "unspecified" else "yes"
        }


def test_reduced_pages_and_masks_are_never_frames(tmp_path):
    data = noise((3, 32, 32))
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        for frame in data:
            file.write(frame[::4, ::4], subfiletype=1, metadata=None)
            file.write(frame, metadata=None)
            file.write(frame > 9, subfiletype=4, photometric="mask", metadata=None)
    assert np.array_equal(read(tmp_path / "a.tif"), data)


@pytest.mark.parametrize(
    ("axes", "options"),
    [
        ("TZCYX", {"imagej": True}),
        ("TZCYX", {"imagej": True, "truncate": True, "byteorder": ">"}),
        ("TZCYX", {"imagej": True, "compression": "zlib"}),
        ("CZTYX", {"ome": True}),
        ("ZTCYX", {"ome": True}),
        ("TZYXC", {"ome": True}),
        ("ZCTYX", {}),
    ],
)
def test_hyperstacks_keep_time_depth_and_channel_apart(axes, options, tmp_path):
    path, data = tmp_path / "a.tif", noise((5, 3, 2, 12, 14), "u2")
    stored = data.transpose(["TZCYX".index(letter) for letter in axes])
    if axes.endswith("C"):
        axes, options = axes.replace("C", "S"), {**options, "planarconfig": "contig", "extrasamples": ["unspecified"]}
    tifffile.imwrite(path, stored, photometric="minisblack", metadata={"axes": axes}, **options)
    assert np.array_equal(read(path), np.moveaxis(data, 2, -1).reshape(15, 12, 14, 2))
    assert np.array_equal(read(path, "--depth", 2, "--channels", 1), data[:, 2, 1])
    assert [facts(path)[key] for key in ["times", "depths", "alpha"]] == ["5", "3", "no"]


def test_a_hyperstack_comes_out_as_it_went_in(tmp_path):
    path, out, data = tmp_path / "a.tif", tmp_path / "b.tif", noise((4, 3, 2, 12, 14), "u2")
    metadata = {"axes": "TZCYX", "unit": "um", "finterval": 0.5}
    tifffile.imwrite(path, data, imagej=True, resolution=(1 / 0.65, 1 / 0.65), metadata=metadata)
    matchlight("math", "a", f"a={path}", "-o", out)
    with tifffile.TiffFile(out) as file:
        assert np.array_equal(file.asarray(), data) and file.series[0].axes == "TZCYX"
        assert file.series[0].dataoffset is not None and file.imagej_metadata["finterval"] == 0.5
        assert np.allclose(file.pages[0].resolution, 1 / 0.65)
    assert facts(out)["pixel size"] == "0.65 µm"
    for over, axis in [("time", 0), ("depth", 1), ("all", (0, 1))]:
        matchlight("project", path, "--op", "max", "--over", over, "-o", out)
        assert np.array_equal(tifffile.imread(out), data.max(axis))
    assert "--over" in run("project", path, "--op", "max", "-o", out).stderr
    matchlight("project", path, "--op", "min", "--over", "time", "-o", out)
    matchlight("math", "u16(a - b)", f"a={path}", f"b={out}", "-o", tmp_path / "c.tif")
    assert np.array_equal(tifffile.imread(tmp_path / "c.tif"), data - data.min(0))


def test_each_depth_is_tracked_and_aligned_through_its_own_times(tmp_path):
    from scipy.ndimage import gaussian_filter

    ground = gaussian_filter(noise((90, 90), "f4"), 1.5)
    data = np.array([[ground[20 - t : 80 - t, 20 - 14 * z : 80 - 14 * z] for z in range(2)] for t in range(4)])
    metadata = {"axes": "TZYX", "PhysicalSizeX": 2, "PhysicalSizeY": 3, "TimeIncrement": 250, "TimeIncrementUnit": "ms"}
    tifffile.imwrite(path := tmp_path / "a.ome.tif", data, photometric="minisblack", metadata=metadata)
    rows = matchlight("match", path, "--template-box", "10,10,17,17", "--track", "--pixel-size", "file", "--times")
    assert [(int(row["x"]), int(row["y"]), row["status"]) for row in rows] == [
        (10 + 14 * z, 10 + t, "found") for t in range(4) for z in range(2)
    ]
    assert [float(rows[-1][key]) for key in ["position_x", "distance", "time"]] == pytest.approx([64, 9, 0.75], 1e-3)
    rows = matchlight("align", path, "-o", tmp_path / "b.tif")
    shifts = [[float(row["shift_x"]), float(row["shift_y"])] for row in rows]
    assert np.allclose(shifts, [[0, t] for t in range(4) for _ in range(2)], atol=0.01)


@pytest.mark.parametrize(
    "options", [{}, {"compression": "lzw"}, {"imagej": True}, {"imagej": True, "truncate": True}, {"truncate": True}]
)
def test_a_cut_off_stack_gives_its_whole_frames_and_an_error(options, tmp_path):
    path, data = tmp_path / "a.tif", noise((6, 60, 70))
    tifffile.imwrite(path, data, metadata={"axes": "TYX"}, **options)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * 0.6)])
    result = run("convert", path, "--all-pages", "-o", tmp_path / "b.npy")
    assert result.returncode == 2 and "cut off after 3" in result.stderr
    assert np.array_equal(np.load(tmp_path / "b.npy"), data[:3])
    assert run("info", path).returncode == 2 and facts(path)["pages"] == "3"


def test_a_page_that_kept_its_stacks_description_is_not_called_damaged(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", noise((9, 11)), description="ImageJ=1.54\nimages=6\nframes=6\n", metadata=None)
    result = run("info", tmp_path / "a.tif")
    assert result.returncode == 0 and "describes 6 planes but has 1" in result.stderr


def test_a_long_stack_is_opened_once_and_not_for_each_page(tmp_path):
    """If each page walked the directories before it, this would take 200 million steps."""
    data = noise((20_000, 6, 7))
    tifffile.imwrite(tmp_path / "a.tif", data, metadata=None)
    matchlight("project", tmp_path / "a.tif", "--op", "mean", "-o", tmp_path / "b.npy")
    assert np.allclose(np.load(tmp_path / "b.npy"), data.mean(0))


def test_what_is_not_supported_is_named(tmp_path):
    for data, options, word in [
        (noise((9, 9)).astype("c8"), {}, "complex"),
        (noise((32, 32)), {"compression": "jpeg2000"}, "compression"),
    ]:
        tifffile.imwrite(tmp_path / "a.tif", data, **options)
        said = run("info", tmp_path / "a.tif").stderr
        assert word in said and "gdal_translate" in said and "damaged" not in said


@pytest.mark.parametrize("extension", ["png", "webp", "jpg", "tif"])
def test_orientation_is_pillows(extension, tmp_path):
    y, x = np.mgrid[:24, :40]
    picture, path = Image.fromarray(np.dstack([6 * x, 9 * y, x + y]).astype("u1")), tmp_path / f"a.{extension}"
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[274] = orientation
        picture.save(path, exif=exif, **({"lossless": True} if extension == "webp" else {}))
        expected = np.asarray(ImageOps.exif_transpose(Image.open(path)), int)
        assert np.abs(read(path) - expected).max() <= (6 if extension == "jpg" else 0), orientation
