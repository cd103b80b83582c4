"""F1 on the labelled pictures, by the script that comes with them. docs/accuracy.md gives the figures."""

import csv
import json
import statistics
import subprocess
import sys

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
