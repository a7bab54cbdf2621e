"""Both binaries run on a small workload, and are judged against a truth that NumPy confirms."""

import subprocess

import numpy as np
import pytest

from results import Results
from server_process import binary
from workloads import FEWEST_ROWS, WORKLOADS, prepare


def measure(side, folder, *sections):
    results = Results()
    results.read(subprocess.check_output([binary(f"bench-{side}"), folder, *sections], text=True).splitlines())
    return results


@pytest.fixture
def folder(tmp_path):
    """Similar items in floats under L2, with noise standing in for the word vectors."""
    np.save(tmp_path / "words.npy", np.random.default_rng(0).standard_normal((4000, 100), np.float32))
    return prepare(tmp_path, "words-spiked-l2", 1, FEWEST_ROWS)


@pytest.mark.parametrize("name", ["images-occluded", "words-spiked-l2"])
def test_the_truth_is_that_of_a_sort(folder, tmp_path, name):
    workload, folder = WORKLOADS[name], prepare(tmp_path, name, 1, FEWEST_ROWS)
    measure("rivals", folder, "truth")
    base = np.load(folder / "base.npy").astype(float)
    for query, truth in zip(np.load(folder / "queries.npy")[:20], np.loadtxt(folder / "truth.txt")):
        kept = np.sort(abs(base - query))[:, :-workload.ignore]
        assert truth == pytest.approx(np.sort(np.linalg.norm(kept, workload.p, axis=1))[workload.limit - 1], rel=1e-5)


def test_rivals_reach_the_recall_and_reuse_their_graph(folder):
    first, second = measure("rivals", folder, "scan", "blas", "trimmed"), measure("rivals", folder, "trimmed")
    assert first.best("trimmed scan").recall == 1
    assert not first.best("plain scan").reached
    assert first.best("blas").recall == first.best("trimmed").recall == 0.95
    assert second.best("trimmed").setting == first.best("trimmed").setting
    assert second.figures == pytest.approx(first.figures, rel=1e-5)


def test_our_exact_search_is_judged_exact(folder):
    measure("rivals", folder, "truth")
    results = measure("ours", folder, "exact")
    assert results.best("exact").recall == results.best("exact batch").recall == 1
    assert results.figures["points"] == FEWEST_ROWS
