"""Covered parts in generated scenes, by the script that comes with the data. docs/accuracy.md gives the figures."""

import csv
import subprocess
import sys

import numpy as np
import pytest
from conftest import BINARY

SEEDS = range(21, 27)


@pytest.mark.parametrize("threshold", ["0.5", "auto"])
def test_parts_are_found_and_placed(data, tmp_path_factory, threshold):
    errors, parts, listed = [], 0, 0
    for seed in SEEDS:
        folder = tmp_path_factory.getbasetemp() / f"shapes{seed}"
        if not folder.exists():
            subprocess.check_call([sys.executable, "-B", data / "shapes" / "make.py", str(seed), folder])
        truth = list(csv.DictReader((folder / "truth.csv").read_text().splitlines()))
        for polarity in ["same", "any"]:
            flags = f"--method shape --polarity {polarity} --angles -180:180 --threshold {threshold}".split()
            command = [BINARY, "match", f"{polarity}.png", "-t", "template.png", *flags]
            rows = csv.DictReader(subprocess.check_output(command, cwd=folder, text=True).splitlines())
            found = np.array([pose(row) for row in rows])
            listed += len(found)
            for part in [pose(row) for row in truth if row["polarity"] == polarity]:
                parts += 1
                distances = np.hypot(*(found - part)[:, :2].T)
                turn = abs((found[distances.argmin(), 2] - part[2] + 180) % 360 - 180)
                if distances.min() < 1 and turn < 2:
                    errors.append((distances.min(), turn))
    medians = np.median(errors, axis=0)
    summary = f"{len(errors)} of {parts}, {listed - len(errors)} false, {medians}"
    print(summary)
    assert len(errors) >= 0.97 * parts and listed - len(errors) <= 0.02 * listed and max(medians) < 0.1, summary


def pose(row):
    return [float(row[name]) for name in ["center_x", "center_y", "angle"]]
