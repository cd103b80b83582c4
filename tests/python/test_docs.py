"""Runs the commands that the docs show, and follows their links.

A `console` block is run in order with the page's others. A line that starts with `$ ` is a command, and the lines
under it are how its output starts. A `toml` block is saved first, under the name in its opening comment.
"""

import os
import re
import subprocess
from pathlib import Path

import pytest
from conftest import BINARY, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NUMBER = r"-?\d+(?:\.\d+)?(?:e-?\d+)?"


def assert_alike(printed, shown):
    """Drivers differ in the last digits."""
    assert re.sub(NUMBER, "#", printed) == re.sub(NUMBER, "#", shown)
    numbers = [[float(number) for number in re.findall(NUMBER, line)] for line in (printed, shown)]
    assert numbers[0] == pytest.approx(numbers[1], rel=1e-4, abs=2e-3)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_and_links(page, tmp_path):
    text = page.read_text()
    for link in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / link).exists(), link
    for name, body in re.findall(r"```toml\n# (\S+)\n(.*?)```", text, re.DOTALL):
        (tmp_path / name).write_text(body)
    environment = os.environ | {"PATH": f"{Path(BINARY).parent}{os.pathsep}{os.environ['PATH']}"}
    for block in re.findall(r"```console\n(.*?)```", text, re.DOTALL):
        for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, *shown = step.splitlines()
            shell = ["bash", "-o", "pipefail", "-c", command]
            printed = subprocess.check_output(shell, cwd=tmp_path, env=environment, text=True).splitlines()
            assert len(printed) >= len(shown), command
            for line, expected in zip(printed, shown, strict=False):
                assert_alike(line, expected)
