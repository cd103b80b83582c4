"""Our regions and TIFFs, as ImageJ reads them."""

import subprocess

import numpy as np
import scipy.ndimage
import tifffile
from conftest import matchlight

PAINT_EACH = """
newImage("labels", "16-bit black", 50, 40, 2);
roiManager("Open", getArgument() + "/set.zip");
for (index = 0; index < roiManager("count"); index++) {
    roiManager("select", index);
    changeValues(0, 0, parseInt(substring(Roi.getName(), 5)));
}
saveAs("Tiff", getArgument() + "/painted.tif");
"""
SAVE_EACH = """
for (index = 0; File.exists(getArgument() + "/" + index + ".tif"); index++) {
    open(getArgument() + "/" + index + ".tif");
    saveAs("Tiff", getArgument() + "/again" + index + ".tif");
}
"""


def run_macro(text, folder):
    (folder / "macro.ijm").write_text(text)
    imagej = ["java", f"-Duser.home={folder}", "-cp", "/usr/share/java/ij.jar", "ij.ImageJ", "-port0"]
    subprocess.run(["xvfb-run", "-a", *imagej, "-batch", folder / "macro.ijm", folder], check=True, timeout=120)


def test_imagej_opens_every_number_of_channels(tmp_path):
    kinds = [(dtype, channels, frames) for dtype in ["u1", "u2", "f4"] for channels in [2, 3, 4] for frames in [1, 5]]
    arrays = [np.random.default_rng(1).uniform(0, 255, (frames, 9, 11, c)).astype(dtype) for dtype, c, frames in kinds]
    for index, array in enumerate(arrays):
        np.save(tmp_path / "a.npy", array)
        flags = ["--all-pages", "--pixel-size", "3 arc sec"]
        matchlight("convert", tmp_path / "a.npy", *flags, "-o", tmp_path / f"{index}.tif")
    run_macro(SAVE_EACH, tmp_path)
    for index, array in enumerate(arrays):
        with tifffile.TiffFile(tmp_path / f"again{index}.tif") as file:
            again, axes = file.asarray(), file.series[0].axes
            assert np.array_equal(np.moveaxis(again, axes.replace("S", "C").index("C"), -1), array.squeeze()), kinds[
                index
            ]
            assert file.imagej_metadata["unit"] == "arc sec"


def test_imagej_fills_exactly_the_labelled_pixels_of_each_slice(tmp_path):
    noise = np.random.default_rng(3).normal(size=(2, 40, 50)).astype("float32")
    tifffile.imwrite(tmp_path / "in.tif", scipy.ndimage.gaussian_filter(noise, (0, 0.6, 0.6)))
    files = ["--labels", tmp_path / "labels.tif", "--rois", tmp_path / "set.zip"]
    assert len(matchlight("blobs", tmp_path / "in.tif", "--threshold", 0.05, *files)) > 20
    run_macro(PAINT_EACH, tmp_path)
    assert np.array_equal(tifffile.imread(tmp_path / "painted.tif"), tifffile.imread(tmp_path / "labels.tif"))
