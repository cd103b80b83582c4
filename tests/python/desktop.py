"""Drives the real window on an X server."""

import os
import subprocess
import time
import tomllib
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import pytest
from conftest import BINARY, ROOT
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

    def start(self, *command):
        self.app = subprocess.Popen(command or [BINARY], env=self.environment)
        self.find_window()

    def find_window(self):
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

    def drag_round_a_coin(self):
        """The window must be about to show `framed_coins`."""
        eventually(lambda: frame_on_screen(self.picture()), "the picture")
        time.sleep(1)
        left, top, width = frame_on_screen(self.picture())
        for x, y, action in [(182, 102, "mousedown"), (200, 120, None), (230, 148, "mouseup")]:
            self.xdotool("mousemove", round(left + x * width / 384), round(top + y * width / 384))
            time.sleep(0.5)
            if action:
                self.xdotool(action, 1)
                time.sleep(0.5)
        box = eventually(self.saved_box, "the recipe to be kept")
        assert list(box.values()) == pytest.approx([182, 102, 48, 46], abs=1)

    def shows_all_coins(self):
        picture = self.picture().astype(int)
        marks = np.abs(picture - (233, 180, 86)).max(axis=2) < 40
        frame = frame_on_screen(picture)
        if not frame:
            return None
        # The heatmap has come beside the picture, and moved it.
        left, top, width = frame
        dots = cv2.connectedComponents(np.uint8(marks[top : top + width * 303 // 384, left : left + width]))[0] - 1
        return dots == 24 or None


def framed_coins():
    """As BGR, with a blue frame by which it can be found on the screen."""
    return cv2.rectangle(cv2.imread(str(ROOT / "assets/samples/coins.png")), (0, 0), (383, 302), (255, 0, 0), 3)


def frame_on_screen(picture):
    """The left, top and width of the blue frame that the picture has."""
    blue = np.uint8(np.all(picture == (255, 0, 0), axis=2))
    left, top, width, _ = cv2.boundingRect(blue)
    return (left, top, width) if width > 200 else None


@contextmanager
def xvfb(tmp_path):
    server = subprocess.Popen(["Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24"], stdout=subprocess.PIPE)
    desktop = Desktop(f":{int(server.stdout.readline())}", tmp_path)
    try:
        yield desktop
    finally:
        desktop.kill()
        desktop.server.close()
        server.terminate()
        server.wait()
