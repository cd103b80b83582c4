"""Other files as their usual writers make them."""

import struct
import zlib

import mrcfile
import numpy as np
import OpenEXR
import pytest
from astropy.io import fits
from conftest import facts, matchlight, read, run
from PIL import Image, ImageSequence
from test_tiff import noise


def cut(path, share):
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])


def gives_whole_frames_and_an_error(path, expected):
    result = run("convert", path, "--all-pages", "-o", f"{path}.npy")
    assert result.returncode == 2 and "cut off" in result.stderr, result.stderr
    assert np.array_equal(np.load(f"{path}.npy"), expected)


@pytest.mark.parametrize("dtype", ["i1", "i2", ">i2", "u2", "f2", "f4", ">f4"])
def test_mrc(dtype, tmp_path):
    path, data = tmp_path / "a.mrc", noise((5, 40, 50), dtype)
    with mrcfile.new(path, data) as file:
        file.voxel_size = (1.35, 2.7, 9)
        file.set_extended_header(np.zeros(100, "V1"))
    assert np.array_equal(read(path), data) and facts(path)["pixel size"] == "1.35x2.7 Å"
    cut(path, 0.75)
    gives_whole_frames_and_an_error(path, data[:3])


@pytest.mark.parametrize("dtype", ["u1", "i1", "i2", "u2", "i4", "u4", "i8", "f4", "f8"])
def test_fits(dtype, tmp_path):
    path, data = tmp_path / "a.fits", noise((5, 80, 90), dtype)
    fits.writeto(path, data)
    found = read(path)
    assert np.array_equal(found, data) and (dtype == "i8" or found.dtype == dtype)
    cut(path, 0.7)
    gives_whole_frames_and_an_error(path, data[:3])


def test_fits_extensions_with_scaling_blanks_and_compression(tmp_path):
    path, data = tmp_path / "a.fits", noise((3, 20, 30), "i2")
    scaled = fits.ImageHDU(data[0], do_not_scale_image_data=True)
    scaled.header.update(BSCALE=0.25, BZERO=-7.5, BLANK=int(data[0, 1, 2]))
    table = fits.BinTableHDU.from_columns([fits.Column("flux", "E", array=[1.0])])
    packed = fits.CompImageHDU(data[1:].astype("u2"), compression_type="RICE_1")
    fits.HDUList([fits.PrimaryHDU(), table, scaled, packed]).writeto(path)
    for page, expected in enumerate([fits.getdata(path, 2), *fits.getdata(path, 3)]):
        matchlight("convert", path, "--page", page, "-o", tmp_path / "b.npy")
        assert np.array_equal(np.load(tmp_path / "b.npy"), expected, equal_nan=True)
    assert facts(path)["pages"] == "3" and facts(path)["not finite"] == "1"


@pytest.mark.parametrize("order", "CF")
def test_arrays_of_frames_and_of_many_channels(order, tmp_path):
    path = tmp_path / "a.npy"
    for shape in [(6, 20, 30), (2, 20, 30), (40, 20, 30), (6, 20, 30, 2), (9, 20, 3, 1)]:
        np.save(path, data := noise(shape, "f8").copy(order))
        assert np.array_equal(read(path), data), shape
    np.save(path, data := noise((20, 30, 7), "u2").copy(order))
    assert np.array_equal(read(path), data[..., :3]) and "0,1,2 are used" in run("info", path).stderr
    assert np.array_equal(read(path, "--channels", "6,0"), data[..., [6, 0]])
    assert "no channel 7" in run("info", path, "--channels", 7).stderr


@pytest.mark.parametrize("count", [4, 5])
@pytest.mark.parametrize("op", ["mean", "median", "min", "max"])
def test_projections_are_numpys(op, count, tmp_path):
    for data in [noise((count, 20, 30, 3), "u2"), noise((count, 20, 30), "f8")]:
        if data.dtype.kind == "f":
            data[1, 2, 3] = np.nan
        np.save(tmp_path / "a.npy", data)
        matchlight("project", tmp_path / "a.npy", "--op", op, "-o", tmp_path / "b.npy")
        found = np.load(tmp_path / "b.npy")
        assert np.allclose(found, getattr(np, op)(data, 0), 1e-7 if found.itemsize < 8 else 1e-13, equal_nan=True)


@pytest.mark.parametrize(("extension", "mode"), [("gif", "L"), ("png", "L"), ("png", "RGBA"), ("webp", "RGB")])
def test_animations_are_as_pillow_shows_them(extension, mode, tmp_path):
    path, frames = tmp_path / f"a.{extension}", np.repeat(noise((1, 40, 50)), 6, 0)
    for index, frame in enumerate(frames):
        frame[5:35, 4 * index : 4 * index + 25] = noise((30, 25), seed=index)
    first, *rest = [Image.fromarray(frame).convert(mode) for frame in frames]
    first.save(path, save_all=True, append_images=rest, duration=[40, 40, 100, 40, 40, 40], lossless=True)
    found = read(path)
    shown_as = "L" if found.ndim == 3 else "RGBA"[: found.shape[3]]
    shown = np.array([frame.convert(shown_as) for frame in ImageSequence.Iterator(Image.open(path))])
    assert np.array_equal(found, shown) and len(found) == 6
    rows = matchlight("match", path, "--template-box", "0,0,9,9", "--best", "--times")
    assert [float(row["time"]) for row in rows] == [0, 0.04, 0.08, 0.18, 0.22, 0.26]
    cut(path, 0.7)
    result = run("convert", path, "--all-pages", "-o", tmp_path / "b.npy")
    whole = np.load(tmp_path / "b.npy")
    assert result.returncode == 2 and "cut off" in result.stderr
    assert len(whole) in (2, 3) and np.array_equal(whole, shown[: len(whole)])


def test_exif_is_found_after_a_pngs_pixels_and_with_jpegs_prefix(tmp_path):
    path, data, exif = tmp_path / "a.png", noise((9, 13)), Image.Exif()
    exif[274] = 3
    for content in [exif.tobytes(), exif.tobytes()[6:]]:
        Image.fromarray(data).save(path)
        chunk = struct.pack(">I", len(content)) + b"eXIf" + content + struct.pack(">I", zlib.crc32(b"eXIf" + content))
        path.write_bytes(path.read_bytes()[:-12] + chunk + path.read_bytes()[-12:])
        assert np.array_equal(read(path), data[::-1, ::-1])


@pytest.mark.parametrize("highest", [1, 100, 255, 1023, 4095, 65535])
def test_pgm_values_are_as_stored(highest, tmp_path):
    data = np.arange(highest + 1).reshape(-1, 256 if highest > 100 else 1)
    head = f"{data.shape[1]} {data.shape[0]}\n{highest}\n"
    (tmp_path / "a.pgm").write_bytes(f"P5\n{head}".encode() + data.astype(">u2" if highest > 255 else "u1").tobytes())
    (tmp_path / "b.pgm").write_text(f"P2\n# a comment\n{head}" + " ".join(map(str, data.flat)) + "\n")
    assert np.array_equal(read(tmp_path / "a.pgm"), data) and np.array_equal(read(tmp_path / "b.pgm"), data)


@pytest.mark.parametrize("names", ["Y", "Z", "YA", "RGB", "RGBA", "RGBZ"])
def test_exr_with_any_channels(names, tmp_path):
    path, data = tmp_path / "a.exr", noise((len(names), 9, 13), "f2" if len(names) % 2 else "f4")
    OpenEXR.File({"type": OpenEXR.scanlineimage}, dict(zip(names, data, strict=True))).write(str(path))
    assert np.array_equal(read(path), np.moveaxis(data, 0, -1).squeeze())
    assert (facts(path).get("alpha") == "yes") == names.endswith("A")


@pytest.mark.parametrize("order", "CF")
def test_arrays_with_their_channels_before_the_rows(order, tmp_path):
    for shape in [(5, 2, 20, 30), (2, 3, 30, 20)]:
        np.save(tmp_path / "a.npy", data := noise(shape, "u2").copy(order))
        assert np.array_equal(read(tmp_path / "a.npy"), np.moveaxis(data, 1, -1)), shape


def test_old_mrc_bytes_are_unsigned_if_their_range_says_so(tmp_path):
    data = np.arange(256, dtype="u1").reshape(16, 16)
    with mrcfile.new(tmp_path / "a.mrc", data.view("i1")) as file:
        file.header.dmin, file.header.dmax, file.header.nversion = 0, 255, 0
    assert np.array_equal(read(tmp_path / "a.mrc"), data)


def test_latin_1_in_a_fits_header(tmp_path):
    path, data = tmp_path / "a.fits", noise((9, 11), "i2")
    fits.PrimaryHDU(data, fits.Header({"OBSERVER": "Ren#", "HISTORY": "at -10 #C"})).writeto(path)
    content = path.read_bytes()
    path.write_bytes(content[:2880].replace(b"#", b"\xb0") + content[2880:])
    assert np.array_equal(read(path), data)


def test_formats_that_are_not_read_are_named_with_a_way_out(tmp_path):
    (tmp_path / "a.zarr").mkdir()
    (tmp_path / "a.zarr/zarr.json").write_text("{}")
    (tmp_path / "slice").write_bytes(b"II*\0\xff\xff\0\0".ljust(128, b"\0") + b"DICM" + bytes(40))
    (tmp_path / "a.molden").write_text("[Molden Format]\n[Atoms] AU\n")
    (tmp_path / "a.fchk").write_text("water\nSP RHF STO-3G\nNumber of atoms                            I     3\n")
    for name, words in [
        ("a.zarr", "Zarr TIFF"),
        ("slice", "DICOM Fiji"),
        ("a.molden", "Molden cube"),
        ("a.fchk", "fchk cube"),
    ]:
        said = run("info", name, cwd=tmp_path).stderr.replace(name, "")
        assert all(word in said for word in words.split()), said
    assert "Zarr" in run("match", tmp_path / "a.zarr", "--template-box=0,0,5,5").stderr


@pytest.mark.parametrize("is_crystal", [False, True])
def test_xsf_grids_have_both_ends_and_the_first_axis_fastest(is_crystal, tmp_path):
    edges, values = np.array([[3, 0, 0], [1, 4, 0], [0, 0, 5.0]]), noise((2, 4, 5, 6), "f8")
    whole = np.pad(values, [(0, 0), (0, 1), (0, 1), (0, 1)], "wrap" if is_crystal else "reflect")
    vectors = "\n".join(" ".join(map(str, edge)) for edge in edges)
    text = "# made\n" + (
        f"CRYSTAL\nPRIMVEC\n{vectors}\nPRIMCOORD\n1 1\nSi 0 0 1\n" if is_crystal else "ATOMS\n14 0 0 1\n"
    )
    text += "BEGIN_BLOCK_DATAGRID_3D\nbands\n"
    for grid in whole:
        text += (
            f"BEGIN_DATAGRID_3D_a\n5 6 7\n1 0 0\n{vectors}\n{' '.join(map(str, grid.ravel('F')))}\nEND_DATAGRID_3D\n"
        )
    (path := tmp_path / "a.xsf").write_text(text + "END_BLOCK_DATAGRID_3D\n", "utf-8-sig", newline="\r\n")
    nodes = np.array([[1, 2, 3], [3, 1, 5], [6, -2, 1] if is_crystal else [2, 4, 1]])
    np.savetxt(tmp_path / "points.csv", (nodes / [4, 5, 6] @ edges + [1, 0, 0]) / 0.529177210903, delimiter=",")
    rows = matchlight("orbital", path, "--band", 1, "--points", tmp_path / "points.csv")
    assert np.allclose([float(row["value_re"]) for row in rows], values[1][tuple((nodes % [4, 5, 6]).T)], atol=0.01)
    assert facts(path)["atom"] == "0 Si at 0.000000 0.000000 1.889726"


def test_a_sound_poscar_stands_in_for_a_half_written_contcar(data, tmp_path):
    (tmp_path / "WAVECAR").write_bytes((data / "orbitals/WAVECAR.Ga4").read_bytes())
    atoms = (data / "faults/files/other/POSCAR").read_text()
    (tmp_path / "POSCAR").write_text(atoms)
    (tmp_path / "CONTCAR").write_text("\n".join(atoms.splitlines()[:9]))
    result = run("info", tmp_path / "WAVECAR")
    assert "atoms: 4" in result.stdout and "CONTCAR" in result.stderr
