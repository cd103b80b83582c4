"""The Windows programs under Wine, as `scripts/wine` builds them: paths, Ctrl+C, the window and its dialogs."""

import csv
import os
import signal
import subprocess
import time
from pathlib import Path

import cv2
import numpy as np
import pytest
from desktop import eventually, framed_coins, xvfb

PROGRAM = Path(os.environ.get("MATCHLIGHT_WINDOWS_BINARY", "set by scripts/wine"))
WINE = ["setarch", "-R", "wine"]
BOX = ["--template-box", "182,102,48,46"]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}

pytestmark = pytest.mark.usefixtures("in_empty_folder")


def on_drive(path):
    return "Z:" + str(path).replace("/", "\\")


@pytest.fixture(scope="module")
def desktop(tmp_path_factory):
    with xvfb(tmp_path_factory.mktemp("desktop")) as desktop:
        desktop.environment |= {"MATCHLIGHT_STATE_DIR": on_drive(desktop.folder / "state"), "LC_ALL": "C.UTF-8"}
        # Wine's services would otherwise start with a test's pipes, and keep those open.
        quietly = {"env": desktop.environment, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        subprocess.run(["wineserver", "--persistent"], **quietly)
        subprocess.run([*WINE, "wineboot"], check=True, timeout=120, **quietly)
        yield desktop
        subprocess.run(["wineserver", "--kill"])


def counts(desktop, *arguments):
    result = subprocess.run([*WINE, PROGRAM, *arguments, "--counts"], env=desktop.environment, timeout=120, **PIPES)
    assert result.returncode == 0, result.stderr
    return [(row["file"], int(row["count"])) for row in csv.DictReader(result.stdout.splitlines())]


def test_paths_as_they_are_typed_there(desktop, tmp_path):
    os.makedirs("Zellen ä 細胞/day 1")
    for name in ("a2.PNG", "a10.png"):
        cv2.imwrite(f"Zellen ä 細胞/day 1/{name}", framed_coins())
    folder = "Zellen ä 細胞\\day 1"
    both = [(f"{folder}\\{name}", 24) for name in ("a2.PNG", "a10.png")]
    # No shell there expands a pattern.
    assert counts(desktop, "match", f"{folder}\\*.png", *BOX, "--save-recipe", "count.toml") == both
    assert counts(desktop, "match", f"{folder}\\", *BOX) == both
    whole = on_drive(tmp_path) + f"\\{folder}"
    for source in (whole, f"{whole}\\a?.png", "\\\\?\\" + whole, "\\\\?\\" + whole + "\\a2.png", whole.upper()):
        assert {count for _, count in counts(desktop, "run", "count.toml", source)} == {24}, source
    # A recipe from Windows is to run anywhere.
    assert '"Zellen ä 細胞/day 1/*.png"' in Path("count.toml").read_text()
    overwriting = [*WINE, PROGRAM, "filter", f"{folder}\\a2.PNG", "--op=min", "--size=3", "-o", f"{whole}/A2.png"]
    assert "also an input" in subprocess.run(overwriting, env=desktop.environment, **PIPES).stderr


@pytest.mark.parametrize("presses", [1, 2])
def test_ctrl_c_leaves_no_part_of_a_file(desktop, presses):
    os.mkdir("work")
    np.save("work/a.npy", np.random.default_rng(1).integers(0, 255, (1, 200, 200), "u1").repeat(400, 0))
    Path("work/out.tif").write_text("earlier")
    command = [*WINE, PROGRAM, "align", "a.npy", "-o", "out.tif"]
    with subprocess.Popen(command, cwd="work", env=desktop.environment, **PIPES) as process:
        for _ in range(4):
            process.stdout.readline()
        # Wine turns this signal into the console's event.
        for _ in range(presses):
            process.send_signal(signal.SIGINT)
            time.sleep(0.002)
        try:
            said = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert process.returncode == 130 and sorted(os.listdir("work")) == ["a.npy", "out.tif"]
    assert Path("work/out.tif").read_text() == "earlier" and (presses == 2 or "out.tif was not written" in said)


def test_the_window_counts_and_saves_through_a_dialog_of_its_own(desktop, tmp_path):
    cv2.imwrite("my coins.png", framed_coins())
    desktop.start(*WINE, PROGRAM.with_name("matchlight-app.exe"), "my coins.png")
    desktop.drag_round_a_coin()
    eventually(desktop.shows_all_coins, "the matches to be drawn")
    desktop.xdotool("key", "ctrl+s")
    found = eventually(lambda: desktop.xdotool("search", "--onlyvisible", "--name", "^Save") or None, "a dialog")
    dialog = desktop.server.create_resource_object("window", int(found))
    assert dialog.get_wm_transient_for() == desktop.window
    time.sleep(2)
    # The field for the name lies near the dialog's lower edge.
    size = dialog.get_geometry()
    desktop.xdotool("windowfocus", dialog.id, "mousemove", "--window", dialog.id, size.width * 2 // 3, size.height - 44)
    desktop.xdotool("click", 1, "sleep", 1, "key", "End", "shift+Home")
    desktop.xdotool("type", on_drive(tmp_path / "saved"))
    desktop.xdotool("key", "Return")
    eventually(lambda: Path("saved.toml").exists() or None, "the recipe to be saved")
    assert counts(desktop, "run", "saved.toml") == [("my coins.png", 24)]
