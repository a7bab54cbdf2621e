"""The arithmetic behind each ratio and verdict."""

from xml.etree import ElementTree

import pytest

from recall_plot import draw, frontier
from report import mean_lead, render
from results import ONLINE_RIVALS, Check, Results, Search


def searched(*searches):
    return Results([Search(name, "", recall, rate) for name, recall, rate in searches])


def test_steps_of_a_sweep_are_not_results():
    results = Results()
    results.read(['{"kind": "step", "name": "l1", "setting": "ef=10", "recall": 0.99, "rate": 900}',
                  '{"kind": "search", "name": "l1", "setting": "ef=15", "recall": 0.95, "rate": 700}',
                  '{"kind": "figure", "name": "l1 build seconds", "value": 2.5}'])
    assert results == Results([Search("l1", "ef=15", 0.95, 700)], {"l1 build seconds": 2.5},
                              steps=[Search("l1", "ef=10", 0.99, 900)])


def test_the_best_online_rival_is_the_fastest_to_reach_the_recall():
    results = searched(("trimmed scan", 1, 50), ("l1", 0.95, 400), ("l1", 0.96, 300), ("l2", 0.94, 9000),
                       ("blas", 0.95, 2000))
    assert results.best(*ONLINE_RIVALS).rate == 400


def test_of_rivals_that_fall_short_the_closest_is_shown():
    assert searched(("l2", 0.5, 900), ("l2", 0.8, 100)).best("l2").recall == 0.8


def test_a_speedup_needs_the_recall_as_well_as_the_ratio():
    def check(recall, rate):
        return searched(("l1", 0.95, 100), ("tuned", recall, rate)).speedup("tuned", ONLINE_RIVALS, 2)

    assert check(0.95, 200) == Check(2, True)
    assert check(0.95, 150) == Check(1.5, False)
    assert check(0.949, 900) == Check(9, False)


def test_copies_have_the_higher_target():
    results = searched(("l1", 0.95, 100), ("tuned", 0.96, 1000))
    assert "10.0x met" in render({"words-spiked": results})
    assert "10.0x **missed**" in render({"words-copy": results})


def test_recall_099_is_compared_with_the_rivals_at_that_recall():
    results = searched(("l1", 0.95, 400), ("l1", 0.99, 100), ("faiss-l1", 0.99, 200), ("strict", 0.992, 1000))
    assert results.speedup("strict", ONLINE_RIVALS, 1, 0.99) == Check(5, True)


def test_the_mean_needs_all_five_workloads():
    names = ["images-occluded", "images-noisy", "sift-spiked", "words-spiked", "words-spiked-l2"]
    measured = {name: searched(("l1", 0.95, 1), ("tuned", 0.95, lead)) for name, lead in zip(names, (1, 3, 9, 27, 81))}
    assert mean_lead(measured) == Check(pytest.approx(9), True)
    del measured["sift-spiked"]
    assert mean_lead(measured) is None


def test_the_plot_draws_the_best_of_several_sweeps(tmp_path):
    results = searched(("l1", 0.9, 500), ("l1", 0.85, 400), ("l1", 0.8, 900), ("tuned", 0.96, 5000))
    assert [search.rate for search in frontier(results.searches[:3])] == [500, 900]
    draw({"words-copy": results, "words-clean": Results()}, tmp_path / "plot.svg")
    assert len(ElementTree.parse(tmp_path / "plot.svg").findall("{*}g")) == 2


def test_building_may_take_no_longer_than_its_target():
    def check(seconds):
        return Results(figures={"build seconds": seconds, "trimmed build seconds": 10}).build_ratio(1.5)

    assert (check(15), check(20)) == (Check(1.5, True), Check(2, False))


def test_memory_is_judged_by_the_larger_count():
    def check(resident, described):
        figures = {"raw bytes": 780.8, "points": 1, "resident bytes": resident, "described bytes": described}
        return Results(figures=figures).memory_share()

    assert check(1000, 2000) == Check(1, True)
    assert check(3000, 1000) == check(1000, 3000) == Check(1.5, False)


def test_tables_without_figures_are_left_out():
    text = render({"words-copy": searched(("l2", 0.5, 1234))})
    titles = [line for line in text.splitlines() if line.startswith("###")]
    assert titles == ["### Online rivals", "### After tune, at recall 0.99"]
    assert "| 1,234 (recall 0.500) |" in text
