"""The binary, and the test data that is not part of the project."""

import csv
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parent.parent.parent
BINARY = os.environ.get("MATCHLIGHT_BINARY", str(ROOT / "target/debug/matchlight"))


def matchlight(*arguments):
    """The rows that a command prints."""
    return list(csv.DictReader(subprocess.check_output([BINARY, *map(str, arguments)], text=True).splitlines()))


@pytest.fixture
def data():
    folder = Path(os.environ.get("MATCHLIGHT_TEST_DATA", ROOT.parent / "shared/data"))
    if not folder.is_dir():
        (pytest.fail if "CI" in os.environ else pytest.skip)("there is no test data: set MATCHLIGHT_TEST_DATA")
    return folder


def run(*arguments, **options):
    return subprocess.run([BINARY, *map(str, arguments)], text=True, capture_output=True, **options)


def read(path, *flags):
    """Every page of a file as Matchlight reads it."""
    result = run("convert", path, "--all-pages", "-o", f"{path}.out.npy", *flags)
    assert result.returncode == 0, result.stderr
    return np.load(f"{path}.out.npy")


def facts(path, *flags):
    return dict(line.split(": ", 1) for line in run("info", path, *flags).stdout.splitlines())


@pytest.fixture
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
