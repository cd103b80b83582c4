"""Runs Matchlight's own benchmark."""

import csv
import subprocess
from typing import NamedTuple


class Run(NamedTuple):
    path: str
    gpu_us: float
    wall_us: float


def bench(binary: str, cases: list[str]) -> dict[str, Run]:
    rows = csv.DictReader(subprocess.check_output([binary, "bench", *cases], text=True).splitlines())
    return {row["case"]: Run(row["path"], float(row["gpu_us"]), float(row["wall_us"])) for row in rows}
