"""Real encoded clips, through ffmpeg."""

import os
import subprocess

import numpy as np
import pytest
from conftest import facts, matchlight, read, run
from scipy.ndimage import gaussian_filter

FRAMES = 120
CODECS = {
    "a.mp4": ["-c:v", "libx264", "-g", "25", "-bf", "3", "-pix_fmt", "yuv420p"],
    "open.mov": ["-c:v", "libx265", "-x265-params", "keyint=20:log-level=none", "-pix_fmt", "yuv420p10le"],
    "a.webm": ["-c:v", "libvpx-vp9", "-g", "25", "-deadline", "realtime", "-b:v", "1M"],
    "a.avi": ["-c:v", "mjpeg", "-q:v", "2"],
    "a.ts": ["-c:v", "mpeg2video", "-bf", "2", "-q:v", "2"],
}


def drifting():
    """Frame t is moved t pixels to the right."""
    ground = gaussian_filter(np.random.default_rng(1).normal(0, 250, (64, 320)), 2) + 128
    return np.array([ground[:, 130 - t : 290 - t] for t in range(FRAMES)]).clip(0, 255).astype("u1")


def encode(path, frames, *options):
    layout = "gray" if frames.itemsize == 1 else "gray16le"
    source = ["-f", "rawvideo", "-pix_fmt", layout, "-s", f"{frames.shape[2]}x{frames.shape[1]}", "-r", "25", "-i", "-"]
    subprocess.run(["ffmpeg", "-v", "error", *source, *options, f"file:{path}"], input=frames.tobytes(), check=True)
    return path


def track(path, *flags):
    return matchlight("match", path, "--template-box", "8,20,24,24", "--track", "--times", *flags)


@pytest.mark.parametrize("name", CODECS)
def test_every_frame_comes_once_at_its_time_and_a_seek_gives_the_same(name, tmp_path):
    path = encode(tmp_path / name, drifting(), *CODECS[name])
    rows = track(path)
    assert [(int(row["page"]), int(row["x"])) for row in rows] == [(t, 8 + t) for t in range(FRAMES)]
    assert np.allclose([float(row["time"]) for row in rows], np.arange(FRAMES) / 25, atol=1e-4)
    frames = read(path)
    for page in [13, 71, 86, 91, 111, FRAMES - 1]:
        matchlight("convert", path, "--page", page, "-o", tmp_path / "page.npy")
        assert np.array_equal(np.load(tmp_path / "page.npy"), frames[page]), page


def test_lossless_grey_keeps_its_sixteen_bits(tmp_path):
    frames = np.random.default_rng(1).integers(0, 65536, (7, 31, 45)).astype("u2")
    assert np.array_equal(read(encode(tmp_path / "a.mkv", frames, "-c:v", "ffv1")), frames)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_changing_rate_repeats_and_drops_nothing(name, tmp_path):
    slowing = ["-vf", "setpts='round(if(lt(N,10),N,3*N-20)/25/TB)'", "-vsync", "passthrough"]
    rows = track(encode(tmp_path / name, drifting()[:30], *slowing, *CODECS["a.mp4"]))
    assert [int(row["x"]) for row in rows] == list(range(8, 38))
    assert np.allclose([float(row["time"]) for row in rows], [max(t, 3 * t - 20) / 25 for t in range(30)])


def test_a_trimmed_and_turned_phone_clip_is_as_a_player_shows_it(tmp_path):
    whole, path = encode(tmp_path / "a.mp4", drifting(), *CODECS["a.mp4"]), tmp_path / "b.mp4"
    subprocess.run(["ffmpeg", "-v", "error", "-ss", "0.4", "-i", whole, "-c", "copy", path], check=True)
    # The track's matrix, from upright to a quarter turn clockwise.
    upright, turned = (np.array([*row, 0, 0, 0, 1 << 14]) << 16 for row in ([1, 0, 0, 0, 1], [0, 1, 0, -1, 0]))
    head, _, tail = path.read_bytes().rpartition(upright.astype(">i4").tobytes())
    path.write_bytes(head + turned.astype(">i4").tobytes() + tail)
    assert np.array_equal(read(path), np.rot90(read(whole)[10:], -1, (1, 2)))


@pytest.mark.parametrize("name", ["a.mp4", "a.webm", "a.avi"])
def test_a_cut_off_clip_gives_its_whole_frames_and_an_error(name, tmp_path):
    options = [*CODECS[name], "-bf", "0", *(["-movflags", "faststart"] if name == "a.mp4" else [])]
    path = encode(tmp_path / name, drifting(), *options)
    frames = read(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    result = run("convert", path, "--all-pages", "-o", tmp_path / "b.npy")
    whole = np.load(tmp_path / "b.npy")
    assert result.returncode == 2 and "cut off" in result.stderr
    assert 40 < len(whole) < FRAMES and np.array_equal(whole, frames[: len(whole)])


def test_a_name_is_never_an_option_or_a_command(tmp_path):
    name = "-i a:b %d $(touch made); 'x'.mp4"
    encode(tmp_path / name, drifting()[:5], *CODECS["a.mp4"])
    assert "pages: 5" in run("info", "--", name, cwd=tmp_path).stdout
    assert os.listdir(tmp_path) == [name]


def test_without_ffmpeg_it_says_how_to_get_it(tmp_path):
    path = encode(tmp_path / "a.mp4", drifting()[:5], *CODECS["a.mp4"])
    result = run("info", path, env={**os.environ, "PATH": str(tmp_path)})
    assert result.returncode == 2 and "install ffmpeg" in result.stderr and "damaged" not in result.stderr
    assert facts(path)["interval (s)"] == "0.04"
