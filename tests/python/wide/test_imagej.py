"""A set of regions, as ImageJ's ROI Manager reads it."""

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


def test_imagej_fills_exactly_the_labelled_pixels_of_each_slice(tmp_path):
    noise = np.random.default_rng(3).normal(size=(2, 40, 50)).astype("float32")
    tifffile.imwrite(tmp_path / "in.tif", scipy.ndimage.gaussian_filter(noise, (0, 0.6, 0.6)))
    files = ["--labels", tmp_path / "labels.tif", "--rois", tmp_path / "set.zip"]
    assert len(matchlight("blobs", tmp_path / "in.tif", "--threshold", 0.05, *files)) > 20
    (tmp_path / "paint.ijm").write_text(PAINT_EACH)
    imagej = ["java", f"-Duser.home={tmp_path}", "-cp", "/usr/share/java/ij.jar", "ij.ImageJ", "-port0"]
    subprocess.run(["xvfb-run", "-a", *imagej, "-batch", tmp_path / "paint.ijm", tmp_path], check=True, timeout=120)
    assert np.array_equal(tifffile.imread(tmp_path / "painted.tif"), tifffile.imread(tmp_path / "labels.tif"))
