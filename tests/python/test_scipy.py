"""Filters against SciPy, at sizes where its borders are right."""

import numpy as np
import pytest
import scipy.ndimage
from conftest import matchlight

BORDERS = {"replicate": "nearest", "reflect": "reflect", "mirror": "mirror", "wrap": "wrap", "constant=7": "constant"}
CASES = [
    ("uint8", "box", 3),
    ("int16", "disk", 9),
    ("float32", "cross", 5),
    ("uint16", "box", 15),
    ("float64", "disk", 7),
]


def filtered(folder, image, *flags):
    np.save(folder / "in.npy", image)
    matchlight("filter", folder / "in.npy", "-o", folder / "out.npy", *flags)
    return np.load(folder / "out.npy")


def noise(sample):
    return np.random.default_rng(1).uniform(0, 255 if sample == "uint8" else 30_000, (61, 83)).astype(sample)


def footprint(shape, size):
    down, across = np.indices((size, size)) - size // 2
    return {"box": down < size, "cross": down * across == 0, "disk": np.hypot(down, across) <= size / 2}[shape]


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize(("sample", "shape", "size"), CASES)
def test_ranks(tmp_path, border, sample, shape, size):
    image, options = noise(sample), {"footprint": footprint(shape, size), "mode": BORDERS[border], "cval": 7}
    for flags, expected in [
        (["--op", "min"], scipy.ndimage.minimum_filter(image, **options)),
        (["--op", "median"], scipy.ndimage.median_filter(image, **options)),
        (["--percentile", 80], scipy.ndimage.percentile_filter(image, 80, **options)),
    ]:
        found = filtered(tmp_path, image, "--shape", shape, "--size", size, "--border", border, *flags)
        assert found.dtype == image.dtype
        assert np.array_equal(found, expected), flags


@pytest.mark.parametrize(
    ("op", "function"),
    [
        ("max", scipy.ndimage.maximum_filter),
        ("open", scipy.ndimage.grey_opening),
        ("close", scipy.ndimage.grey_closing),
        ("top-hat", scipy.ndimage.white_tophat),
        ("gradient", scipy.ndimage.morphological_gradient),
    ],
)
@pytest.mark.parametrize("sample", ["uint8", "float64"])
def test_morphology(tmp_path, op, function, sample):
    image = noise(sample)
    assert np.array_equal(filtered(tmp_path, image, "--op", op, "--size", 7), function(image, 7, mode="nearest"))


@pytest.mark.parametrize("border", BORDERS)
def test_linear_filters(tmp_path, border):
    image, options = noise("uint16"), {"mode": BORDERS[border], "cval": 7}
    exact, weights = image.astype(float), np.random.default_rng(2).normal(size=(4, 7))
    np.savetxt(tmp_path / "weights.txt", weights)
    for flags, expected in [
        (["gaussian", "--sigma", 2.3], scipy.ndimage.gaussian_filter(exact, 2.3, **options)),
        (["edges", "--sigma", 0.6], scipy.ndimage.gaussian_gradient_magnitude(exact, 0.6, **options)),
        (["laplace", "--sigma", 5], scipy.ndimage.gaussian_laplace(exact, 5, **options)),
        (["mean", "--size", 6], scipy.ndimage.uniform_filter(exact, 6, **options)),
        (["kernel", "--kernel", tmp_path / "weights.txt"], scipy.ndimage.correlate(exact, weights, **options)),
    ]:
        found = filtered(tmp_path, image, "--border", border, "--op", *flags)
        assert found.dtype == np.float32
        assert np.abs(found - expected).max() <= 1e-5 * np.ptp(expected), flags
