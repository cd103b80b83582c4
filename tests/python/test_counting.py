"""F1 on the labelled pictures, by the script that comes with them. docs/accuracy.md gives the figures."""

import csv
import json
import runpy
import statistics
import subprocess
import sys

import pytest
from conftest import BINARY, matchlight


def test_the_range_from_one_box_holds_the_true_count_as_often_as_the_manual_says(data):
    held, widths = [], []
    for pack in ("count", "count/more", "count/fruit", "outlines"):
        for case in json.loads((data / pack / "cases.json").read_text()):
            box = ",".join(map(str, case["boxes"][0]))
            (row,) = matchlight("match", data / pack / case["file"], "--template-box", box, "--counts", "--ranges")
            count, least, most = (int(row[key]) for key in ("count", "at_least", "at_most"))
            held.append(least <= 1.05 * len(case["points"]) and most >= 0.95 * len(case["points"]))
            widths.append((most - least) / count)
    assert statistics.mean(held) >= 0.68 and statistics.median(widths) < 0.3, (held, widths)


def test_f1_from_one_box_from_three_and_after_ten_corrections(data):
    printed = subprocess.check_output([sys.executable, "-B", data / "count" / "measure.py", BINARY], text=True)
    mean = next(row for row in csv.DictReader(printed.splitlines()) if row["kind"] == "all")
    assert float(mean["one box"]) >= 0.63, printed
    assert float(mean["learned"]) >= 0.78, printed
    assert float(mean["corrected"]) >= 0.88, printed


@pytest.mark.parametrize(
    ("pack", "file", "least"),
    [("count", "stained-2", 0.89), ("count/more", "pills-2", 0.97), ("count/fruit", "apples-1", 0.91)],
)
def test_f1_of_the_objects_method_from_one_box(data, pack, file, least):
    case = next(case for case in json.loads((data / pack / "cases.json").read_text()) if case["file"][:-4] == file)
    box = ",".join(map(str, case["boxes"][0]))
    rows = matchlight("match", data / pack / case["file"], "--template-box", box, "--method", "objects")
    score = runpy.run_path(str(data / "count" / "score.py"))["score"]
    assert score(case, [(float(row["center_x"]), float(row["center_y"])) for row in rows])["f1"] >= least
