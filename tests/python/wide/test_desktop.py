"""The real binary on an X server and under Weston: a file is dropped by the XDND protocol, and a box dragged."""

import json
import os
import re
import subprocess
import time
from pathlib import Path

import cv2
import matchlight as ml
import pytest
from conftest import BINARY, ROOT, matchlight, run
from desktop import Desktop, eventually, frame_on_screen, framed_coins, xvfb


@pytest.fixture
def desktop(tmp_path):
    with xvfb(tmp_path) as desktop:
        yield desktop


@pytest.fixture
def wayland(tmp_path):
    """Its desktop has both displays, as a user's has."""
    log, runtime = tmp_path / "weston.log", {"XDG_RUNTIME_DIR": str(tmp_path)}
    Path("/tmp/.X11-unix").mkdir(exist_ok=True)
    # On a small screen the window maximises itself, and then this Weston can go down.
    flags = [
        "--backend=headless-backend.so",
        "--xwayland",
        "--use-pixman",
        "--socket=wayland",
        f"--log={log}",
        "--width=1920",
        "--height=1080",
    ]
    server = subprocess.Popen(["weston", *flags], env=os.environ | runtime)
    listening = eventually(lambda: re.search(r"on display (:\d+)", log.read_text()) if log.exists() else None, "Weston")
    desktop = Desktop(listening[1], tmp_path)
    desktop.environment |= runtime | {"WAYLAND_DISPLAY": "wayland"}
    yield desktop
    desktop.kill()
    desktop.server.close()
    server.terminate()
    server.wait()


def test_drop_drag_read_and_come_back_after_a_crash(desktop, tmp_path):
    path = tmp_path / "my coins.png"
    cv2.imwrite(str(path), framed_coins())
    desktop.start()
    desktop.drop(path)
    desktop.drag_round_a_coin()
    assert len(matchlight("run", tmp_path / "state/last.toml")) == 24
    eventually(desktop.shows_all_coins, "the matches to be drawn")
    desktop.kill()
    eventually(lambda: None if desktop.shows_all_coins() else True, "the window to go")
    desktop.start()
    eventually(desktop.shows_all_coins, "the last state to come back")


@pytest.mark.filterwarnings("ignore::matchlight.Note")
def test_python_opens_the_window_on_arrays_and_runs_what_is_drawn_there(desktop, tmp_path, monkeypatch):
    for name in ("DISPLAY", "MATCHLIGHT_STATE_DIR"):
        monkeypatch.setenv(name, desktop.environment[name])
    coins = framed_coins()[..., ::-1]
    desktop.app = ml.view(coins, ml.sample("drift")[:5])
    desktop.find_window()
    desktop.drag_round_a_coin()
    desktop.kill()
    recipe = ml.Recipe.open(tmp_path / "state/last.toml")
    assert len(recipe.run(coins)) == 24 and len(recipe.run().counts()) == 6


def test_a_drop_is_taken_on_a_wayland_desktop(wayland):
    wayland.start()
    wayland.drop(ROOT / "assets/samples/chelsea.png")
    eventually(lambda: "chelsea.png" in str(wayland.saved_steps()) or None, "the dropped picture")


def test_the_window_opens_on_wayland_alone_though_its_saved_adapter_has_gone(wayland, tmp_path):
    (tmp_path / "state").mkdir()
    (tmp_path / "state/settings.toml").write_text('version = 1\nadapter = "Unplugged on vulkan"\n')
    wayland.app = subprocess.Popen([BINARY], env=wayland.environment | {"DISPLAY": ""})
    eventually(lambda: wayland.saved_steps() or None, "the sample to be kept")
    assert wayland.app.poll() is None


def test_an_idle_window_draws_nothing(desktop):
    desktop.start()
    desktop.drop(ROOT / "assets/samples/chelsea.png")
    eventually(lambda: "chelsea.png" in str(desktop.saved_steps()) or None, "the dropped picture")

    def sleeps_for_three_seconds():
        before = desktop.nanoseconds_run()
        time.sleep(3)
        drawing, in_all = desktop.nanoseconds_run() - before
        # The accessibility library has a thread that wakes twice a second.
        return drawing == 0 and in_all < 10_000_000

    assert any(sleeps_for_three_seconds() for _ in range(20))


def test_an_adapter_that_cannot_present_is_passed_over_unless_it_is_named(desktop, tmp_path):
    source = ROOT / "tests/portability/compute_only.c"
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", tmp_path / "driver.so"], check=True)
    listed = {"file_format_version": "1.0.0", "ICD": {"library_path": "./driver.so", "api_version": "1.3.0"}}
    (tmp_path / "driver.json").write_text(json.dumps(listed))
    mesa = next(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*"))
    desktop.environment |= {"VK_DRIVER_FILES": f"{tmp_path / 'driver.json'}:{mesa}", "NODEVICE_SELECT": "1"}
    assert "adapter: SwiftShader" in run("info", env=desktop.environment).stdout
    named = run("--adapter", "SwiftShader", env=desktop.environment, timeout=60)
    assert named.returncode == 2 and "cannot draw on this display" in named.stderr
    cv2.imwrite(str(tmp_path / "coins.png"), framed_coins())
    desktop.app = subprocess.Popen([BINARY, tmp_path / "coins.png"], env=desktop.environment)
    eventually(lambda: frame_on_screen(desktop.picture()), "the picture")
