"""TIFFs as Micro-Manager, MetaMorph, slide scanners and GDAL write them, and those that bend the standard."""

import struct

import imagecodecs
import numpy as np
import pytest
import tifffile
from conftest import facts, matchlight, read, run
from PIL import Image

OME = '<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06">{}</OME>'
PER_CENTIMETRE = {"resolution": (1e4 / 0.65,) * 2, "resolutionunit": "CENTIMETER"}


def noise(*shape, dtype="u2"):
    return np.random.default_rng(1).integers(0, np.iinfo(dtype).max, shape).astype(dtype)


def column(path, name):
    flags = ["--template-box=2,2,8,8", "--method=sqdiff", "--best", "--times", "--pixel-size=file"]
    return [float(row[name]) for row in matchlight("match", path, *flags)]


def by_hand(path, shape, strips, tags):
    """A TIFF of one directory and 8-bit grey. A tag is a type, a count and its bytes, or None to leave it out."""
    body, offsets = b"", []
    for strip in strips:
        offsets.append(8 + len(body))
        body += strip + b"\0" * (len(strip) % 2)
    usual = {256: [shape[1]], 257: [shape[0]], 258: [8], 262: [1], 273: offsets, 279: [len(strip) for strip in strips]}
    entries = b""
    for code, tag in sorted({**usual, **tags}.items()):
        if tag is None:
            continue
        kind, count, data = (4, len(tag), struct.pack(f"<{len(tag)}I", *tag)) if isinstance(tag, list) else tag
        if len(data) > 4:
            data, body = struct.pack("<I", 8 + len(body)), body + data
        entries += struct.pack("<HHI4s", code, kind, count, data)
    directory = struct.pack("<H", len(entries) // 12) + entries + bytes(4)
    path.write_bytes(b"II*\0" + struct.pack("<I", 8 + len(body)) + body + directory)
    return path


@pytest.mark.parametrize("counts", [[0, 0, 0], None, [10**6] * 3, [100]])
def test_byte_counts_that_cannot_be_right_are_estimated(counts, tmp_path):
    data = noise(13, 20, dtype="u1")
    strips = [data[top : top + 5].tobytes() for top in (0, 5, 10)]
    assert np.array_equal(read(by_hand(tmp_path / "a.tif", data.shape, strips, {278: [5], 279: counts})), data)
    if counts in ([0, 0, 0], None):
        tags = {259: [5], 278: [5], 279: counts}
        path = by_hand(tmp_path / "b.tif", data.shape, list(map(imagecodecs.lzw_encode, strips)), tags)
        assert np.array_equal(read(path), data)


@pytest.mark.parametrize("code, name", [(1, "none"), (5, "lzw"), (8, "zlib"), (32773, "packbits")])
def test_a_last_strip_of_full_height(code, name, tmp_path):
    data = noise(15, 20, dtype="u1")
    strips = [getattr(imagecodecs, f"{name}_encode")(data[top : top + 5].tobytes()) for top in (0, 5, 10)]
    assert np.array_equal(read(by_hand(tmp_path / "a.tif", (13, 20), strips, {259: [code], 278: [5]})), data[:13])


def test_lzw_without_its_end_code(data, tmp_path):
    (path := tmp_path / "a.tif").write_bytes((data / "field/palette-alpha/rdf.tif").read_bytes())
    assert np.array_equal(read(path), Image.open(path).convert("RGBA"))


def test_ccitt_runs(tmp_path):
    data = noise(21, 300) % 7 == 0
    data[3], data[4], data[5, :128] = True, False, True
    Image.fromarray(data).save(tmp_path / "a.tif", compression="tiff_ccitt")
    assert np.array_equal(read(tmp_path / "a.tif"), 255 * data)


def test_each_file_of_a_micro_manager_set_gives_its_own_position(tmp_path):
    data, names = noise(2, 3, 2, 24, 32), ["Pos0.ome.tif", "Pos1.ome.tif"]
    images = "".join(
        '<Image><Pixels DimensionOrder="XYCZT" SizeC="2" SizeZ="1" SizeT="3" PhysicalSizeX="0.65">'
        f'<TiffData IFD="0" PlaneCount="6"><UUID FileName="{name}">urn:uuid:{place}</UUID></TiffData>'
        + "".join(f'<Plane TheT="{t}" DeltaT="{50 + t * t * (place + 1)}" DeltaTUnit="ms"/>' for t in range(3))
        + "</Pixels></Image>"
        for place, name in enumerate(names)
    )
    of_imagej = (271, "s", 0, "ImageJ=1.51s\nchannels=2\nframes=3\norder=czt\nunit=um", True)
    for place, content in enumerate([images, f'<BinaryOnly MetadataFile="{names[0]}"/>']):
        options = {"description": OME.format(content), "metadata": None, "photometric": "minisblack"}
        tifffile.imwrite(tmp_path / names[place], data[place], extratags=[of_imagej], **options, **PER_CENTIMETRE)
        # tifffile writes no tag twice, so the second description gets its code afterwards.
        content = (tmp_path / names[place]).read_bytes()
        (tmp_path / names[place]).write_bytes(content.replace(b"\x0f\x01\x02\0", b"\x0e\x01\x02\0", 1))
        assert np.array_equal(read(tmp_path / names[place]), np.moveaxis(data[place], 1, -1))
        assert np.allclose(column(tmp_path / names[place], "time"), np.array([0, 1, 4]) * (place + 1) / 1000)
    # Renamed, the second has lost the set's description, and goes by ImageJ's.
    for place, name in enumerate(names):
        path = (tmp_path / name).rename(tmp_path / f"other{place}.tif")
        assert np.array_equal(read(path), np.moveaxis(data[place], 1, -1))
        assert facts(path)["pixel size"] == "0.65 µm"


def test_each_series_has_its_own_pixel_size_and_times(tmp_path):
    path, out = tmp_path / "a.ome.tif", tmp_path / "b.tif"
    with tifffile.TiffWriter(path) as file:
        for side, interval in [(0.5, 1), (0.125, 10)]:
            metadata = {"axes": "TYX", "PhysicalSizeX": side, "PhysicalSizeY": side, "TimeIncrement": interval}
            file.write(np.stack([noise(24, 32)] * 2), metadata=metadata)
    assert column(path, "position_x") == [2.75, 2.75, 0.6875, 0.6875] and column(path, "time") == [0, 1, 0, 10]
    matchlight("convert", path, "--page", 3, "-o", out)
    assert facts(out)["pixel size"] == "0.125 µm"
    matchlight("convert", path, "--all-pages", "-o", out)
    assert "pixel size" not in facts(out)


def test_slices_with_an_interval_have_times(tmp_path):
    data = np.stack([noise(24, 32)] * 3)
    tifffile.imwrite(tmp_path / "a.tif", data, imagej=True, metadata={"axes": "ZYX", "finterval": 0.5})
    assert column(tmp_path / "a.tif", "time") == [0, 0.5, 1]


@pytest.mark.parametrize("step", [0, 2])
def test_a_metamorph_stack(step, tmp_path):
    data = noise(3, 24, 32, dtype="u1")
    planes = b"".join(struct.pack("<6I", step, 1, 2460000 + t // 2, 86_399_000 * (t == 1), 0, 0) for t in range(3))
    # The calibration's values follow the pixels.
    values, start = struct.pack("<3I3sx", 13, 20, 3, b"um\0"), 8 + data.size
    settings = struct.pack("<8I", 3, 1, 4, start, 5, start, 6, start + 8)
    tags = {279: [data[0].size], 33628: (4, 4, settings), 33629: (5, 3, planes)}
    path = by_hand(tmp_path / "a.stk", data[0].shape, [data.tobytes() + values], tags)
    assert np.array_equal(read(path), data) and column(path, "time") == [0, 86399, 86400]
    assert (facts(path)["pixel size"], facts(path).get("depths")) == ("0.65 µm", "3" if step else None)


@pytest.mark.parametrize("description", ["Aperio Image Library|AppMag = 20|MPP = 0.4990", "another scanner"])
def test_a_slides_levels_and_label_are_no_frames(description, tmp_path):
    data = noise(96, 128, dtype="u1")
    with tifffile.TiffWriter(path := tmp_path / "a.svs") as file:
        for page in [data, data[::4, ::4], data[:20, :20]]:
            file.write(page, tile=(32, 32), description=description, metadata=None)
    assert np.array_equal(read(path), data)
    assert facts(path).get("pixel size") == ("0.499 µm" if "MPP" in description else None)


def test_a_georeference_gives_the_pixel_size_and_stays_with_pixels_that_stay_in_place(tmp_path):
    path, out = tmp_path / "a.tif", tmp_path / "b.tif"
    keys = (1, 1, 0, 3, 1024, 0, 1, 1, 1026, 34737, 4, 0, 3072, 0, 1, 32633)
    tags = [(33550, "d", 3, (0.05, 0.1, 0)), (33922, "d", 6, (0, 0, 0, 5e5, 4e6, 0)), (34735, "H", 16, keys)]
    tifffile.imwrite(path, noise(64, 80), extratags=[*tags, (34737, "s", 0, "UTM|")])
    assert facts(path)["pixel size"] == "0.05x0.1 m"
    matchlight("filter", path, "--op", "median", "--size", 3, "-o", out)
    with tifffile.TiffFile(path) as before, tifffile.TiffFile(out) as after:
        assert after.geotiff_metadata == before.geotiff_metadata
    tifffile.imwrite(tmp_path / "c.tif", np.roll(noise(64, 80), 3, 1))
    matchlight("align", path, "--reference", tmp_path / "c.tif", "-o", out)
    with tifffile.TiffFile(out) as moved:
        assert not moved.is_geotiff


@pytest.mark.parametrize(
    "given, kept",
    [("3 arc sec",) * 2, ("3.6e-10m", "0.36 nm"), ("2e-7 m", "0.0000002 m"), ("1234.5 Å",) * 2, ("254dpi", "0.1 mm")],
)
def test_a_pixel_size_comes_back_from_a_tiff(given, kept, tmp_path):
    np.save(tmp_path / "a.npy", noise(9, 11))
    matchlight("convert", tmp_path / "a.npy", "--pixel-size", given, "-o", tmp_path / "b.tif")
    assert facts(tmp_path / "b.tif")["pixel size"] == kept


def test_stacks_of_depths_in_a_folder_are_its_times_and_a_bad_first_one_is_left_out(tmp_path):
    data, out = noise(3, 4, 9, 11), tmp_path / "out.npy"
    (folder := tmp_path / "stacks").mkdir()
    for time, stack in enumerate(data):
        tifffile.imwrite(folder / f"{time + 1}.tif", stack, imagej=True, metadata={"axes": "ZYX"})
    # A stack that does not say what its pages are goes by the others.
    tifffile.imwrite(folder / "2.tif", data[1], photometric="minisblack", metadata=None)
    for over, axis in [("time", 0), ("depth", 1), ("all", (0, 1))]:
        matchlight("project", folder, "--op", "max", "--over", over, "-o", out)
        assert np.array_equal(np.load(out), data.max(axis)), over
    (folder / "0.tif").touch()
    for flags, axis in [([], (0, 1)), (["--over", "depth"], 1)]:
        result = run("project", folder, "--op", "min", *flags, "-o", out)
        assert result.returncode == 2 and "0.tif" in result.stderr and np.array_equal(np.load(out), data.min(axis))
