"""The workloads are what their names say, and do not drift."""

import hashlib

import numpy as np
import pytest

from workloads import QUERIES, WORKLOADS, generate, prepare

ROWS = 2000


def source_for(name):
    rng = np.random.default_rng(0)
    shape = (ROWS + 2 * QUERIES, {"images": 784, "sift": 128, "words": 100, None: 256}[WORKLOADS[name].dataset])
    if WORKLOADS[name].dataset in ("images", "sift"):
        return rng.integers(1, 128, shape, np.uint8)
    return rng.standard_normal(shape, np.float32)


def origins(source, rows):
    """For each damaged row, the source row that it came from, and how many coordinates were clearly changed."""
    tolerance = 0 if source.dtype == np.uint8 else 0.3
    sample = slice(0, 64) if source.shape[1] < 784 else slice(0, 784, 12)
    columns = source[:, sample].astype(np.float32)
    found = np.array([(abs(columns - row[sample]) <= tolerance).sum(axis=1).argmax() for row in rows])
    return found, (source[found] != rows).sum(axis=1)


@pytest.mark.parametrize("name, changed, changed_in_base", [
    ("images-occluded", 144, 0), ("images-noisy", 40, 40), ("sift-spiked", 4, 4), ("words-spiked", 4, 4)])
def test_queries_are_held_out_and_damaged(name, changed, changed_in_base):
    source = source_for(name)
    parts = generate(WORKLOADS[name], source, 1, ROWS)
    found = {part: origins(source, rows) for part, rows in parts.items()}
    assert len({row for rows, _ in found.values() for row in rows}) == ROWS + 2 * QUERIES
    assert set(found["queries"][1]) == set(found["tune"][1]) == {changed}
    assert set(found["base"][1]) == {changed_in_base}
    assert {rows.dtype for rows in parts.values()} == {source.dtype}


def test_timed_and_tuning_queries_copy_different_stored_points():
    parts = generate(WORKLOADS["words-copy"], source_for("words-copy"), 1, ROWS)
    copied = [origins(parts["base"], parts[part])[0] for part in ("queries", "tune")]
    assert len(set(np.concatenate(copied))) == 2 * QUERIES


def test_a_seed_fixes_the_queries():
    def digest(seed):
        return hashlib.sha256(generate(WORKLOADS["random-copy"], None, seed, ROWS)["queries"].tobytes()).hexdigest()

    assert digest(1)[:16] == "f25b60a88734612a"
    assert digest(2) != digest(1)


def test_a_prepared_folder_is_reused(tmp_path):
    folder = prepare(tmp_path, "random-copy", 7, ROWS)
    assert folder == tmp_path / "random-copy/seed7-rows2000"
    assert (folder / "search.txt").read_text() == "32 1 1\n"
    assert np.load(folder / "base.npy").shape == (ROWS, 256)
    written = (folder / "base.npy").stat().st_mtime_ns
    assert (prepare(tmp_path, "random-copy", 7, ROWS) / "base.npy").stat().st_mtime_ns == written
