"""The real binary on an X server and under Weston: a file is dropped by the XDND protocol, and a box dragged."""

import os
import re
import subprocess
import time
import tomllib
from pathlib import Path

import cv2
import numpy as np
import pytest
from conftest import BINARY, ROOT, matchlight
from Xlib import X, display, protocol
from Xlib.protocol import event


def eventually(look, what):
    for _ in range(600):
        if (found := look()) is not None:
            return found
        time.sleep(0.1)
    pytest.fail(f"gave up waiting for {what}")


class Desktop:
    def __init__(self, name, folder):
        # Xlib would carry one server's event numbers over to the next.
        protocol.display.Display.event_classes = event.event_class.copy()
        self.folder, self.server = folder, display.Display(name)
        self.environment = os.environ | {"DISPLAY": name, "MATCHLIGHT_STATE_DIR": str(folder / "state")}
        self.app = None

    def xdotool(self, *arguments):
        return subprocess.run(["xdotool", *map(str, arguments)], env=self.environment, capture_output=True).stdout

    def start(self):
        self.app = subprocess.Popen([BINARY], env=self.environment)
        found = eventually(lambda: self.xdotool("search", "--onlyvisible", "--name", "Matchlight$") or None, "a window")
        self.window = self.server.create_resource_object("window", int(found))
        self.xdotool("windowmove", self.window.id, 0, 0, "windowfocus", self.window.id)

    def kill(self):
        if self.app:
            self.app.kill()
            self.app.wait()

    def picture(self):
        raw = self.server.screen().root.get_image(0, 0, 1280, 800, X.ZPixmap, 0xFFFFFFFF).data
        return np.frombuffer(raw, np.uint8).reshape(800, 1280, 4)[:, :, :3]

    def drop(self, path):
        atom, source = self.server.intern_atom, self.server.screen().root.create_window(0, 0, 1, 1, 0, X.CopyFromParent)
        source.set_selection_owner(atom("XdndSelection"), X.CurrentTime)

        def send(kind, *words):
            data = (32, [source.id, *words, 0, 0, 0, 0][:5])
            self.window.send_event(event.ClientMessage(window=self.window, client_type=atom(kind), data=data))

        def is_finished():
            while self.server.pending_events():
                got = self.server.next_event()
                if got.type == X.SelectionRequest:
                    got.requestor.change_property(got.property, got.target, 8, f"{path.as_uri()}\r\n".encode())
                    fields = {
                        name: getattr(got, name) for name in ("time", "requestor", "selection", "target", "property")
                    }
                    got.requestor.send_event(event.SelectionNotify(**fields))
                elif got.type == X.ClientMessage and got.client_type == atom("XdndStatus"):
                    answered.append(True)
                elif got.type == X.ClientMessage and got.client_type == atom("XdndFinished"):
                    return True
            self.server.sync()
            if answered and answered.pop():
                send("XdndDrop", 0, X.CurrentTime)
            return None

        answered = []
        send("XdndEnter", 5 << 24, atom("text/uri-list"))
        send("XdndPosition", 0, 400 << 16 | 300, X.CurrentTime, atom("XdndActionCopy"))
        eventually(is_finished, "the drop to be taken")

    def saved_steps(self):
        path = self.folder / "state/last.toml"
        return tomllib.loads(path.read_text())["step"] if path.exists() else []

    def nanoseconds_run(self):
        """By the thread that draws, and by all threads."""
        threads = Path(f"/proc/{self.app.pid}/task").iterdir()
        times = {int(thread.name): int((thread / "schedstat").read_text().split()[0]) for thread in threads}
        return np.array([times[self.app.pid], sum(times.values())])

    def saved_box(self):
        steps = self.saved_steps()
        return next((step["box"] for step in steps if "box" in step and steps[0]["kind"] == "file"), None)


@pytest.fixture
def desktop(tmp_path):
    server = subprocess.Popen(["Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24"], stdout=subprocess.PIPE)
    desktop = Desktop(f":{int(server.stdout.readline())}", tmp_path)
    yield desktop
    desktop.kill()
    desktop.server.close()
    server.terminate()
    server.wait()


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


def frame_on_screen(picture):
    """The left, top and width of the blue frame that the dropped picture has."""
    blue = np.uint8(np.all(picture == (255, 0, 0), axis=2))
    left, top, width, _ = cv2.boundingRect(blue)
    return (left, top, width) if width > 200 else None


def test_drop_drag_read_and_come_back_after_a_crash(desktop, tmp_path):
    coins = cv2.imread(str(ROOT / "assets/samples/coins.png"))
    cv2.rectangle(coins, (0, 0), (383, 302), (255, 0, 0), 3)
    path = tmp_path / "my coins.png"
    cv2.imwrite(str(path), coins)
    desktop.start()
    desktop.drop(path)
    eventually(lambda: frame_on_screen(desktop.picture()), "the dropped picture")
    time.sleep(1)
    left, top, width = frame_on_screen(desktop.picture())
    for x, y, action in [(182, 102, "mousedown"), (200, 120, None), (230, 148, "mouseup")]:
        desktop.xdotool("mousemove", round(left + x * width / 384), round(top + y * width / 384))
        time.sleep(0.5)
        if action:
            desktop.xdotool(action, 1)
            time.sleep(0.5)

    box = eventually(desktop.saved_box, "the recipe to be kept")
    assert list(box.values()) == pytest.approx([182, 102, 48, 46], abs=1)
    assert len(matchlight("run", tmp_path / "state/last.toml")) == 24

    def shows_dots():
        picture = desktop.picture().astype(int)
        marks = np.abs(picture - (233, 180, 86)).max(axis=2) < 40
        frame = frame_on_screen(picture)
        if not frame:
            return None
        # The heatmap has come beside the picture, and moved it.
        left, top, width = frame
        dots = cv2.connectedComponents(np.uint8(marks[top : top + width * 303 // 384, left : left + width]))[0] - 1
        return dots == 24 or None

    eventually(shows_dots, "the matches to be drawn")
    desktop.kill()
    eventually(lambda: None if shows_dots() else True, "the window to go")
    desktop.start()
    eventually(shows_dots, "the last state to come back")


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
