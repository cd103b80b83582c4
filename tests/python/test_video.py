"""Real encoded clips, through ffmpeg."""

import csv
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


def encode(path, frames, *options, layout=None):
    layout = layout or ("gray" if frames.itemsize == 1 else "gray16le")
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
    result = run("info", path, env={**os.environ, "MATCHLIGHT_FFMPEG": str(tmp_path / "ffmpeg")})
    assert result.returncode == 2 and "install ffmpeg" in result.stderr and "damaged" not in result.stderr
    assert facts(path)["interval (s)"] == "0.04"


def page_of(path, page):
    matchlight("convert", path, "--page", page, "-o", f"{path}.page.npy")
    return np.load(f"{path}.page.npy")


def test_a_jump_at_one_frame_a_second(tmp_path):
    path = encode(tmp_path / "a.mov", drifting(), "-vf", "setpts=N/TB", "-r", "1", *CODECS["open.mov"])
    frames = read(path)
    assert len(frames) == FRAMES
    for page in [31, 32, 51, 71, 72, 110]:
        assert np.array_equal(page_of(path, page), frames[page]), page


def test_joined_streams_of_two_sizes_have_all_their_frames(tmp_path):
    first = encode(tmp_path / "a.ts", drifting()[:40], *CODECS["a.mp4"])
    second = encode(tmp_path / "b.ts", drifting()[40:], "-vf", "scale=320:128", *CODECS["a.mp4"])
    (joined := tmp_path / "c.ts").write_bytes(first.read_bytes() + second.read_bytes())
    subprocess.run(["ffmpeg", "-v", "fatal", "-i", joined, "-c", "copy", tmp_path / "c.mkv"], check=True)
    for path in [joined, tmp_path / "c.mkv"]:
        frames = read(path)
        assert len(frames) == FRAMES and np.abs(frames[..., 0] - drifting().astype(int)).mean((1, 2)).max() < 6
        for page in [55, 110]:
            assert np.array_equal(page_of(path, page), frames[page]), page
        assert "changes its size" in run("convert", path, "--page", 55, "-o", tmp_path / "d.npy").stderr


def test_one_bad_frame_costs_only_itself(tmp_path):
    path = encode(tmp_path / "a.mp4", drifting(), "-c:v", "libx264", "-g", "25", "-bf", "0", "-pix_fmt", "yuv420p")
    listing = ["ffprobe", "-v", "error", "-show_entries", "packet=pos", "-of", "csv=p=0", path]
    start, content = int(subprocess.check_output(listing).split()[22]), bytearray(path.read_bytes())
    content[start : start + 4] = b"\x7f\xff\xff\xff"
    path.write_bytes(content)
    result = run("match", path, "--template-box", "8,20,24,24", "--best")
    rows = list(csv.DictReader(result.stdout.splitlines()))
    assert result.returncode == 2 and "frame 22 is damaged" in result.stderr and "may show damage" in result.stderr
    assert [int(row["page"]) for row in rows] == [page for page in range(FRAMES) if page != 22]
    assert all(int(row["x"]) == 8 + int(row["page"]) for row in rows[24:])


@pytest.mark.parametrize("bits", [10, 12])
def test_grey_of_fewer_than_sixteen_bits_is_as_stored(bits, tmp_path):
    frames = np.random.default_rng(1).integers(0, 2**bits, (3, 31, 45)).astype("u2")
    assert np.array_equal(read(encode(tmp_path / "a.mkv", frames, "-c:v", "ffv1", layout=f"gray{bits}le")), frames)


def test_pixels_that_are_not_square_are_noted(tmp_path):
    path = encode(tmp_path / "a.mp4", drifting()[:3], "-vf", "setsar=4/3", *CODECS["a.mp4"])
    assert "not square but 4:3" in run("info", path).stderr


def test_a_playlist_opens_no_other_file(tmp_path):
    encode(tmp_path / "other.ts", drifting()[:25], *CODECS["a.ts"])
    lists = [
        "ffconcat version 1.0\nfile other.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.ts\n#EXT-X-ENDLIST\n",
    ]
    for text in lists:
        (tmp_path / "a.avi").write_text(text)
        result = run("info", tmp_path / "a.avi")
        assert result.returncode == 2 and not result.stdout


def test_ffmpegs_reason_is_given_once(tmp_path):
    path, program = encode(tmp_path / "a.mp4", drifting(), *CODECS["a.mp4"]), tmp_path / "fails.sh"
    failing = 'ffmpeg "$@" | head -c 200000; echo "[fatal] Cannot allocate memory" >&2; exit 1'
    program.write_text(f'#!/bin/sh\ncase "$*" in *image2pipe*) {failing};; *) exec ffmpeg "$@";; esac\n')
    program.chmod(0o755)
    result = run(
        "project", path, "--op=mean", "-o", tmp_path / "b.tif", env={**os.environ, "MATCHLIGHT_FFMPEG": str(program)}
    )
    assert result.returncode == 2 and result.stderr.count("ffmpeg stopped at frame 6 (Cannot allocate memory)") == 1
