"""F1 on the labelled pictures, by the script that comes with them. docs/accuracy.md gives the figures."""

import csv
import subprocess
import sys

from conftest import BINARY


def test_f1_from_one_box_from_three_and_after_ten_corrections(data):
    printed = subprocess.check_output([sys.executable, "-B", data / "count" / "measure.py", BINARY], text=True)
    mean = next(row for row in csv.DictReader(printed.splitlines()) if row["kind"] == "all")
    assert float(mean["one box"]) >= 0.63, printed
    assert float(mean["learned"]) >= 0.78, printed
    assert float(mean["corrected"]) >= 0.88, printed
