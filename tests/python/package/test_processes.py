"""Threads, other processes, Ctrl+C, and the command that comes with the package."""

import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import matchlight as ml
import numpy as np
import pytest
from conftest import run

COIN = (182, 102, 48, 46)
START = f"""
import multiprocessing, signal, threading, time
import matchlight as ml, numpy as np
coins = ml.sample("coins")
def count(picture):
    return len(ml.find(picture, boxes=[{COIN}]))
def for_hours():
    ml.find(np.tile(coins, (9, 9)), coins[:60, :60], angles=(-180, 180), scales=(0.5, 2), exhaustive=True)
"""


def script(folder, text, **variables):
    (folder / "script.py").write_text(f"{START}\nif __name__ == '__main__':{text}")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-u", folder / "script.py"], env=os.environ | variables, **pipes)


def output_of(process):
    try:
        printed, said = process.communicate(timeout=200)
    finally:
        process.kill()
    assert (process.returncode, said) == (0, "")
    return printed


def test_other_threads_run_during_a_call():
    picture, order = np.tile(ml.sample("coins"), (4, 4)), []
    worker = threading.Thread(target=lambda: (ml.filter(picture, "median", 31), order.append("call")))
    usual = sys.getswitchinterval()
    # No thread is then made to give the GIL up, so `start` returns only once the call has released it.
    sys.setswitchinterval(1000)
    try:
        worker.start()
        order.append("other")
        worker.join()
    finally:
        sys.setswitchinterval(usual)
    assert order == ["other", "call"]


def test_threads_get_their_own_results():
    coins = ml.sample("coins")

    def work(shift):
        found = ml.find(np.roll(coins, shift, 1), coins[102:148, 182:230], best=True)
        return found["x"][0], ml.math("a + b", a=coins, b=np.full_like(coins, shift))[0, 0] - coins[0, 0]

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(work, range(48))) == [(182 + shift, shift) for shift in range(48)]


@pytest.mark.skipif(os.name == "nt", reason="a console's signals go to all its processes")
def test_ctrl_c_stops_a_call_and_the_next_one_works(tmp_path):
    text = """
    # A shell has its background jobs ignore Ctrl+C, and Python then does so too.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    count(coins)
    try:
        print("started")
        for_hours()
    except KeyboardInterrupt:
        print(count(coins))
    """
    process = script(tmp_path, text)
    assert process.stdout.readline() == "started\n"
    time.sleep(0.5)
    process.send_signal(signal.SIGINT)
    assert output_of(process) == "24\n"


def test_a_program_may_end_while_a_thread_is_in_a_call(tmp_path):
    text = """
    threading.Thread(target=for_hours, daemon=True).start()
    time.sleep(0.7)
    """
    assert output_of(script(tmp_path, text, MESA_SHADER_CACHE_DISABLE="true")) == ""


def test_spawned_processes_work_beside_their_parent(tmp_path):
    text = """
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        print(count(coins), pool.map(count, [coins, coins[:160]]))
    """
    assert output_of(script(tmp_path, text)) == "24 [24, 12]\n"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks its workers")
def test_a_fork_works_before_the_first_call_and_is_refused_after_it(tmp_path):
    text = """
    for _ in range(2):
        with multiprocessing.get_context("fork").Pool(1) as pool:
            try:
                print(pool.apply(count, [coins]))
            except ml.GpuError as error:
                print("spawn" in str(error))
        count(coins)
    """
    assert output_of(script(tmp_path, text, PYTHONWARNINGS="ignore::DeprecationWarning")) == "24\nTrue\n"


def test_the_gpu_is_not_opened_until_it_is_needed(tmp_path):
    text = """
    print(coins.shape)
    try:
        count(coins)
    except ml.GpuError as error:
        print(error)
    """
    assert output_of(script(tmp_path, text, WGPU_BACKEND="noop")).startswith("(303, 384)\nno graphics adapter")


@pytest.mark.parametrize(
    "line",
    [
        "match é.npy --template-box 182,102,48,46",
        "match é.npy",
        "match --help",
        "--version",
        "blobs é.npy --threshold 300",
    ],
)
def test_the_package_holds_the_command(line, tmp_path):
    np.save(tmp_path / "é.npy", ml.sample("coins"))
    ours = subprocess.run(
        [sys.executable, "-m", "matchlight", *line.split()], cwd=tmp_path, text=True, capture_output=True
    )
    theirs = run(*line.split(), cwd=tmp_path)
    assert (ours.returncode, ours.stdout, ours.stderr) == (theirs.returncode, theirs.stdout, theirs.stderr)
