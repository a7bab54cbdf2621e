"""What `./dev run` shows, on a part of the images."""

import os
import re
import shlex
import signal
import subprocess
import sys

import numpy as np
import pytest

import fashion_mnist
import terminal_pictures
from cli_process import Cli
from server_process import binary, wait_until
from stubs import REPOSITORY

POINTS = 2500


def command(folder, *server_flags):
    return [sys.executable, REPOSITORY / "examples/demo.py", "--bin", binary("robustnn").parent,
            "--queries", folder / "occluded.npy", f"--points={POINTS}", "--", "--metrics-listen=off",
            "--http-listen=0", *server_flags]


@pytest.fixture
def demo(tmp_path):
    """The demo in a process group of its own, writing to `output`."""
    with (tmp_path / "output").open("w") as output:
        process = subprocess.Popen(command(tmp_path, "--listen", "127.0.0.1:0"), stdout=output, stderr=output,
                                   cwd=tmp_path, start_new_session=True)
    yield process
    if group_is_alive(process):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def group_is_alive(leader):
    try:
        os.killpg(leader.pid, 0)
    except ProcessLookupError:
        return False
    return True


def output_once(demo, path, text):
    wait_until(lambda: text in path.read_text() or demo.poll() is not None, text, seconds=300)
    assert text in path.read_text()
    return path.read_text()


def percent_right(queries):
    """By brute force, for the demo's three distances."""
    images = fashion_mnist.images("train")[:POINTS]
    nearest = []
    for query in queries:
        gaps = np.sort(np.maximum(images, query) - np.minimum(images, query), kind="stable").astype(np.int32)
        nearest.append([terms.sum(axis=1).argmin() for terms in (gaps * gaps, gaps, gaps[:, :-144])])
    wanted = fashion_mnist.labels("t10k")[:len(queries), None]
    return 100 * (fashion_mnist.labels("train")[np.array(nearest)] == wanted).mean(axis=0)


def test_the_figures_are_true_and_the_suggested_commands_work(demo, tmp_path):
    output = output_once(demo, tmp_path / "output", "Ctrl-C")
    printed = [int(percent) for percent in re.findall(r"(\d+)% with --ignore", output)]
    assert printed == pytest.approx(percent_right(np.load(tmp_path / "occluded.npy")), abs=2)
    assert [query == first for query, first in re.findall(r"query: (.+?)   1\. (.+?)   2\.", output)] == [False, True]
    assert "\x1b" not in output
    assert re.search(r"in the console: http://127.0.0.1:\d+/", output)

    suggested = re.findall(r"^  (\S*robustnn --server .*)$", output, re.MULTILINE)
    assert len(suggested) == 2
    for line in suggested:
        assert subprocess.check_output(shlex.split(line), cwd=tmp_path)

    demo.terminate()
    assert demo.wait(timeout=60) == 0
    assert not group_is_alive(demo)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["occluded.npy", "output"]


def test_a_data_folder_may_hold_an_earlier_run(server, tmp_path):
    cli = Cli(server.address, tmp_path)
    cli.run("import", "demo", cli.save("some.npy", fashion_mnist.images("t10k")[:5]), "--ignore", "144",
            "--image-shape", "28x28")
    server.stop()
    again = command(tmp_path, "--listen", "127.0.0.1:0", "--data-dir", server.data_dir)
    again[again.index(f"--points={POINTS}")] = "--points=50"
    with subprocess.Popen(again, stdout=subprocess.PIPE, text=True) as demo:
        assert any(line.split() == ["replaced", "5"] for line in demo.stdout)
        demo.terminate()
        demo.communicate(timeout=60)


def test_ctrl_c_while_loading_leaves_no_process(demo, tmp_path):
    output_once(demo, tmp_path / "output", "Loading")
    os.killpg(demo.pid, signal.SIGINT)
    assert demo.wait(timeout=60) == 0
    assert not group_is_alive(demo)
    assert "Traceback" not in (tmp_path / "output").read_text()


def test_a_server_that_cannot_start_ends_the_demo_with_its_message(server, tmp_path):
    result = subprocess.run(command(tmp_path, "--listen", server.address), capture_output=True, text=True, timeout=60)
    assert result.returncode != 0
    assert server.address in result.stderr
    assert "Traceback" not in result.stderr


def test_pictures_put_two_pixels_in_a_character_and_fit_the_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "88")
    image = np.zeros((28, 28), np.uint8)
    image[0, 0] = 255
    lines = terminal_pictures.side_by_side([(caption, image.ravel()) for caption in "abcd"]).splitlines()
    assert lines[0].startswith("\x1b[38;5;255;48;5;232m\N{UPPER HALF BLOCK}\x1b[38;5;232;48;5;232m")
    assert len(lines) == 15
    assert lines[-1].split() == ["a", "b", "c"]
