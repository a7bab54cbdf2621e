"""The programs choose their instructions at run time, so they work on a processor without AVX."""

import platform
import shlex

import numpy as np
import pytest

from cli_process import Cli
from server_process import binary

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="emulates an old x86-64 processor")

IGNORE = 4


@pytest.fixture
def emulated_binaries(tmp_path, monkeypatch):
    """Points binary() at wrappers that run each program on an emulated processor of 2008."""
    for name in ("robustnn", "robustnn-server"):
        wrapper = tmp_path / name
        wrapper.write_text(f'#!/bin/sh\nexec qemu-x86_64 -cpu Nehalem {shlex.quote(str(binary(name)))} "$@"\n')
        wrapper.chmod(0o755)
    monkeypatch.setenv("ROBUSTNN_BIN", str(tmp_path))


@pytest.mark.parametrize("element_type, p", [(np.uint8, 1), (np.float32, 2)])
def test_damaged_copies_find_their_originals(emulated_binaries, start_server, tmp_path, element_type, p):
    points = np.random.default_rng(1).integers(0, 100, (2100, 40)).astype(element_type)
    queries = points[:20] + 1
    queries[:, :IGNORE] = 255
    server = start_server()
    cli = Cli(server.address, tmp_path)
    cli.run("import", "old", cli.save("points.npy", points), f"--ignore={IGNORE}", f"--p={p}")
    assert server.describe("old").embeddings > 0
    # At this size the planner may prefer the scan, so the graphs are asked for by name.
    for mode in ("--exact", "--walk-width=50"):
        rows = cli.csv("search", "old", cli.save("queries.npy", queries), "--limit=5", mode)[1::5]
        assert [int(found) for _, _, found, _ in rows] == list(range(len(queries)))
        assert [float(row[-1]) for row in rows] == pytest.approx([(40 - IGNORE) ** (1 / p)] * len(queries))
