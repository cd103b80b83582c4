"""Draws a sweep: `python bench/plot.py SWEEP.csv OUT.png`."""

import csv
import sys
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

rows = [row for row in csv.DictReader(Path(sys.argv[1]).read_text().splitlines()) if row["width"] == row["height"]]
figure = Figure(figsize=(7, 3.6), layout="constrained")
axes = figure.subplots()
for path, style in [("matrix", "-"), ("packed", "-"), ("direct", "-"), ("fft", "-"), ("auto", "ko")]:
    timed = [row for row in rows if row[path]]
    axes.loglog([int(row["width"]) for row in timed], [float(row[path]) for row in timed], style, label=path, ms=4)
sides = [4, 8, 16, 32, 64, 128, 256, 512]
axes.set_xticks(sides, [str(side) for side in sides])
axes.xaxis.set_minor_formatter(NullFormatter())
axes.set(xlabel="Template side (pixels)", ylabel="GPU time (microseconds)")
axes.grid(alpha=0.3)
axes.legend()
figure.savefig(sys.argv[2], dpi=110)
