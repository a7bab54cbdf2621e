"""The three other studies run at a tiny size, and their brute force agrees with the definition."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

import distances
import programs
import quality
import scaling
import workloads
from cli_process import Cli
from server_process import ServerProcess

# Narrow enough to try every set of coordinates that could be dropped.
DIMENSION = 10
WORKLOAD = replace(workloads.WORKLOADS["words-spiked"], ignore=2, limit=3)
EVERY_SET = np.array(list(itertools.product([0, 1], repeat=DIMENSION)))


@pytest.fixture(scope="module", params=[np.float32, np.uint8])
def folders(request, tmp_path_factory):
    original = tmp_path_factory.mktemp("original")
    base, queries = np.random.default_rng(0).uniform(0, 255, (2, 300, DIMENSION)).astype(request.param)
    workloads.write(original, WORKLOAD, {"base": base, "queries": queries})
    folders = distances.prepare(original, WORKLOAD, 1)
    for folder in folders:
        programs.write_truth(folder)
    return folders


def defined_distances(folder, variant, query):
    ignore, p = variant.workload.ignore, variant.workload.p
    gaps = abs(np.load(folder / "base.npy").astype(float) - np.load(folder / "queries.npy")[query])
    if "weights" in variant.parts:
        gaps *= variant.parts["weights"][query]
    affordable = EVERY_SET.sum(axis=1) <= ignore
    if "costs" in variant.parts:
        affordable = EVERY_SET @ variant.parts["costs"][0] <= 1e6
    sums = (np.nan_to_num(gaps) ** p @ (1 - EVERY_SET[affordable]).T).min(axis=1)
    shared = np.isfinite(gaps).sum(axis=1)
    enough = shared - ignore >= (DIMENSION - ignore) / 2
    sums, shared = sums[enough], shared[enough]
    return (sums * (DIMENSION - ignore) / (shared - ignore)) ** (1 / p) * (DIMENSION / shared) ** 0.25


def test_every_truth_is_that_of_trying_every_set(folders):
    for folder, variant in folders.items():
        defined = [np.sort(defined_distances(folder, variant, query))[WORKLOAD.limit - 1] for query in range(30)]
        assert np.loadtxt(folder / "truth.txt")[:30] == pytest.approx(defined, rel=1e-5), variant.title


def test_a_distance_of_zero_is_not_rounded_below_it(tmp_path):
    base = np.zeros((WORKLOAD.limit, DIMENSION), np.float32)
    workloads.write(tmp_path, WORKLOAD, {"base": base, "queries": np.eye(1, DIMENSION, dtype=np.float32)})
    programs.write_truth(tmp_path)
    assert np.loadtxt(tmp_path / "truth.txt") == 0


@pytest.mark.parametrize("folders", [np.float32], indirect=True)
def test_a_collection_with_costs_and_an_override_are_judged_exact(folders, tmp_path):
    by_name = {folder.name: folder for folder in folders}
    costs = by_name["costs"]
    (costs / "overrides").mkdir()
    (costs / "overrides/masked").symlink_to(by_name["masked"])
    programs.measure("ours", costs, "work")
    results = programs.saved(costs)
    assert results.best("costs exact").recall == results.best("masked exact").recall == 1
    assert results.figures["masked default scanned"] == 1


def test_each_distance_is_compared_with_its_own_brute_force(tmp_path):
    def save(name, side, rates):
        (tmp_path / name).mkdir(exist_ok=True)
        (tmp_path / name / f"{side}.jsonl").write_text("".join(
            f'{{"kind": "search", "name": "{search}", "setting": "", "recall": 1, "rate": {rate}}}\n'
            for search, rate in rates.items()))

    save("plain", "ours", {"plain default": 900, "plain exact": 800, "masked default": 600})
    save("costs", "ours", {"costs default": 200, "costs exact": 200})
    for name, rate in {"plain": 150, "costs": 50, "masked": 100}.items():
        save(name, "rivals", {"trimmed scan": rate})
    text = distances.render({tmp_path / name: distances.Variant(name, WORKLOAD) for name in ("costs", "masked")},
                            tmp_path / "plain")
    costs, masked = text.splitlines()[2:]
    assert costs.endswith("| 50.0 | 4.00x **missed** | 4.00x **missed** |")
    assert masked.endswith("| 100 | 6.00x met | - |")


def test_scaling_builds_with_its_delta_and_reuses_the_result(tmp_path):
    run = scaling.measure(tmp_path, 1, 0.2, 3000, again=False)
    assert run.embeddings == 5
    assert run.exact.search.recall == 1
    assert run.exact.evaluations >= run.points
    assert scaling.measure(tmp_path, 1, 0.2, 3000, again=False) == run


def test_quality_tells_the_distances_apart(tmp_path):
    rows = np.random.default_rng(0).standard_normal((2000, 16), np.float32)
    subject = quality.Subject("noise", rows, np.arange(len(rows)), 2, {"spikes": workloads.spiked(2)})
    server = ServerProcess(tmp_path / "server.log")
    try:
        clean, spiked = quality.measure(Cli(server.address, tmp_path), subject, 1, None)
    finally:
        server.stop()
    assert clean["original: L2"] == spiked["original: ours"] == "100.0%"
    assert float(spiked["original: L2"].rstrip("%")) < 20
    # Every row is its own class, so only a query that was not held out could find its own.
    assert clean["class: ours"] == "0.0%"
