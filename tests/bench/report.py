"""Lays the results out as Markdown tables, one row a workload."""

from collections.abc import Callable

import latency
from markdown_table import ABSENT, exact_recall, number, rate, ratio, recall, table
from results import ONLINE_RIVALS, WANTED_RECALL, Results, Search
from workloads import WORKLOADS

_MEGABYTE = 1e6


def _setting(search: Search | None) -> str:
    return search.setting if search else ABSENT


def _rivals(_: str, results: Results) -> dict[str, str]:
    best = results.best(*ONLINE_RIVALS)
    return {
        **{name: rate(results.best(name)) for name in ONLINE_RIVALS},
        "best online": f"{rate(best)}: {best.name} {best.setting}".strip() if best else ABSENT,
        "blas": rate(results.best("blas")),
        "blas setting": _setting(results.best("blas")),
    }


def _untuned(_: str, results: Results) -> dict[str, str]:
    lead = results.speedup("untuned", ONLINE_RIVALS, 1)
    return {
        f"recall (target {WANTED_RECALL})": recall(results.best("untuned")),
        "one at a time": rate(results.best("untuned")),
        "against best online": f"{number(lead.value)}x" if lead else ABSENT,
        "batch": rate(results.best("untuned batch")),
        "against blas (target 1x)": ratio(results.speedup("untuned batch", ["blas"], 1)),
    }


def _tuned(name: str, results: Results) -> dict[str, str]:
    target = 30 if WORKLOADS[name].copies else 2
    return {
        "recall": recall(results.best("tuned")),
        "one at a time": rate(results.best("tuned")),
        "against best online (target 2x, copies 30x)": ratio(results.speedup("tuned", ONLINE_RIVALS, target)),
        "batch": rate(results.best("tuned batch")),
        "against blas (target 1x)": ratio(results.speedup("tuned batch", ["blas"], 1)),
        "plan": _setting(results.best("tuned")),
    }


def _exact(_: str, results: Results) -> dict[str, str]:
    exact = results.best("exact")
    return {
        "recall": exact_recall(exact),
        "one at a time": rate(exact),
        "against trimmed scan (target 4x)": ratio(results.speedup("exact", ["trimmed scan"], 4)),
        "batch": rate(results.best("exact batch")),
    }


def _build(_: str, results: Results) -> dict[str, str]:
    figure = results.figures.get
    return {
        "build, CPU s": number(figure("build seconds")),
        "trimmed graph, CPU s": number(figure("trimmed build seconds")),
        "ratio (at most 1.5x)": ratio(results.build_ratio(1.5)),
        "tune, CPU s": number(figure("tune seconds")),
        "resident MB": number(figure("resident bytes"), _MEGABYTE),
        "described MB": number(figure("described bytes"), _MEGABYTE),
        "budget MB": number(results.memory_budget(), _MEGABYTE),
        "ratio (at most 1x)": ratio(results.memory_share()),
    }


def _halves(_: str, results: Results) -> dict[str, str]:
    return {
        "embeddings alone": rate(results.best("embeddings")),
        "embedding width": _setting(results.best("embeddings")),
        "whole graph alone": rate(results.best("graph")),
        "walk width": _setting(results.best("graph")),
    }


def _latency(_: str, results: Results) -> dict[str, str]:
    names = (latency.figure_name(mode, threads) for mode in latency.MODES for threads in latency.THREADS)
    return {name: number(results.figures.get(name)) for name in names}


_TABLES: dict[str, Callable[[str, Results], dict[str, str]]] = {
    "Rivals": _rivals,
    "Without tuning": _untuned,
    "After tune": _tuned,
    "Exact search": _exact,
    "Build and memory": _build,
    "Each half of the index alone": _halves,
    "Median milliseconds for one Search call on an idle server": _latency,
}


def render(measured: dict[str, Results]) -> str:
    """Takes the results by workload. Tables in which nothing was measured are left out."""
    lines = [f"Rates are queries per CPU second, at recall {WANTED_RECALL} or more unless another is shown."]
    for title, columns in _TABLES.items():
        rows = {name: columns(name, results) for name, results in measured.items()}
        if all(cell == ABSENT for row in rows.values() for cell in row.values()):
            continue
        lines += ["", f"### {title}", "", table([{"workload": name, **row} for name, row in rows.items()])]
    return "\n".join(lines)
