"""A batch that is stopped leaves no part of a file, and says what it has not written."""

import os
import signal
import subprocess
import time

import numpy as np
import pytest
from conftest import BINARY


@pytest.mark.parametrize(
    "signals, status", [([signal.SIGINT], 130), ([signal.SIGINT] * 2, 130), ([signal.SIGTERM], 143)]
)
def test_a_stopped_stack(signals, status, tmp_path):
    np.save(tmp_path / "a.npy", np.random.default_rng(1).integers(0, 255, (1, 200, 200), "u1").repeat(400, 0))
    (tmp_path / "out.tif").write_text("earlier")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([BINARY, "align", "a.npy", "-o", "out.tif"], cwd=tmp_path, **pipes) as process:
        for _ in range(4):
            process.stdout.readline()
        for number in signals:
            process.send_signal(number)
            time.sleep(0.002)
        said = process.communicate(timeout=60)[1]
    assert process.returncode == status and sorted(os.listdir(tmp_path)) == ["a.npy", "out.tif"]
    assert (tmp_path / "out.tif").read_text() == "earlier"
    assert signals != [signal.SIGINT] or "out.tif was not written" in said
