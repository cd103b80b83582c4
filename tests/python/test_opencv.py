"""The command line against OpenCV itself."""

import csv
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from conftest import ROOT, matchlight

PLAIN = ["shapes", "calculator", "phone", "buttons", "digits", "leds", "leadframe"]
MASKED = ["buttons-alpha", "buttons-soft", "houses-cutout"]
COINS = ROOT / "assets/samples/coins.png"


@pytest.mark.parametrize("name", PLAIN + MASKED)
def test_real_pairs_give_the_same_best_place_and_count(data, name):
    pairs = data / "images/pairs"
    case = next(row for row in csv.DictReader((pairs / "truth.csv").read_text().splitlines()) if row["case"] == name)
    paths, is_grey = [pairs / case["scene"], pairs / case["template"]], case["colour"] == "grey"
    scene, template = (cv2.imread(str(path), cv2.IMREAD_GRAYSCALE if is_grey else cv2.IMREAD_COLOR) for path in paths)
    mask = np.uint8(cv2.imread(str(paths[1]), cv2.IMREAD_UNCHANGED)[:, :, 3] == 255) if case["mask"] else None
    scores = np.nan_to_num(cv2.matchTemplate(scene, template, cv2.TM_CCOEFF_NORMED, mask=mask), posinf=0, neginf=0)

    flags = ["--grey"] * is_grey + ([] if case["mask"] else ["--alpha", "ignore"])
    rows = matchlight("match", paths[0], "-t", paths[1], "--threshold", case["threshold"], *flags)
    x, y = int(rows[0]["x"]), int(rows[0]["y"])
    assert len(rows) == int(case["count"])
    if case["ties"] == "1":
        assert (x, y) == cv2.minMaxLoc(scores)[3] == (int(case["x"]), int(case["y"]))
    assert scores[y, x] > scores.max() - 1e-3
    assert all(abs(float(row["score"]) - scores[int(row["y"]), int(row["x"])]) < 5e-3 for row in rows)


@pytest.mark.parametrize("method", ["sqdiff", "sqdiff-normed", "ccorr", "ccorr-normed", "ccoeff", "ccoeff-normed"])
def test_each_method_gives_the_same_map(tmp_path, method):
    cat = ROOT / "assets/samples/chelsea.png"
    matchlight("match", cat, "--template-box", "135,85,31,23", "--method", method, "--map", tmp_path / "map.npy")
    scene = cv2.imread(str(cat))
    expected = cv2.matchTemplate(scene, scene[85:108, 135:166], getattr(cv2, "TM_" + method.upper().replace("-", "_")))
    assert np.abs(np.load(tmp_path / "map.npy") - expected).max() < 2e-4 * np.abs(expected).max()


def test_the_code_that_the_window_copies_lists_the_same_matches():
    code = Path(__file__).with_name("copied.txt").read_text().replace("PATH", repr(str(COINS)))
    printed = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    rows = matchlight("match", COINS, "--template-box", "182,102,48,46", "--threshold", "0.4")
    assert len(rows) == 24
    assert [line.split()[:2] for line in printed] == [[row["x"], row["y"]] for row in rows]
