"""Lays the results out as Markdown tables, one row a workload."""

from collections.abc import Callable

import latency
from results import ONLINE_RIVALS, WANTED_RECALL, Check, Results, Search
from workloads import WORKLOADS

_ABSENT = "-"
_MEGABYTE = 1e6


def _number(value: float | None, unit: float = 1) -> str:
    if value is None:
        return _ABSENT
    return f"{value / unit:,.0f}" if value / unit >= 100 else f"{value / unit:#.3g}".rstrip(".")


def _rate(search: Search | None) -> str:
    if search is None:
        return _ABSENT
    return _number(search.rate) + ("" if search.reached else f" (recall {search.recall:.3f})")


def _verdict(text: str, met: bool) -> str:
    return f"{text} {'met' if met else '**missed**'}"


def _recall(search: Search | None) -> str:
    return _verdict(f"{search.recall:.3f}", search.reached) if search else _ABSENT


def _ratio(check: Check | None) -> str:
    return _verdict(f"{_number(check.value)}x", check.met) if check else _ABSENT


def _setting(search: Search | None) -> str:
    return search.setting if search else _ABSENT


def _rivals(_: str, results: Results) -> dict[str, str]:
    best = results.best(*ONLINE_RIVALS)
    return {
        **{name: _rate(results.best(name)) for name in ONLINE_RIVALS},
        "best online": f"{_rate(best)}: {best.name} {best.setting}".strip() if best else _ABSENT,
        "blas": _rate(results.best("blas")),
        "blas setting": _setting(results.best("blas")),
    }


def _untuned(_: str, results: Results) -> dict[str, str]:
    lead = results.speedup("untuned", ONLINE_RIVALS, 1)
    return {
        f"recall (target {WANTED_RECALL})": _recall(results.best("untuned")),
        "one at a time": _rate(results.best("untuned")),
        "against best online": f"{_number(lead.value)}x" if lead else _ABSENT,
        "batch": _rate(results.best("untuned batch")),
        "against blas (target 1x)": _ratio(results.speedup("untuned batch", ["blas"], 1)),
    }


def _tuned(name: str, results: Results) -> dict[str, str]:
    target = 30 if WORKLOADS[name].copies else 2
    return {
        "recall": _recall(results.best("tuned")),
        "one at a time": _rate(results.best("tuned")),
        "against best online (target 2x, copies 30x)": _ratio(results.speedup("tuned", ONLINE_RIVALS, target)),
        "batch": _rate(results.best("tuned batch")),
        "against blas (target 1x)": _ratio(results.speedup("tuned batch", ["blas"], 1)),
        "plan": _setting(results.best("tuned")),
    }


def _exact(_: str, results: Results) -> dict[str, str]:
    exact = results.best("exact")
    return {
        "recall": _verdict(f"{exact.recall:.3f}", exact.recall == 1) if exact else _ABSENT,
        "one at a time": _rate(exact),
        "against trimmed scan (target 4x)": _ratio(results.speedup("exact", ["trimmed scan"], 4)),
        "batch": _rate(results.best("exact batch")),
    }


def _build(_: str, results: Results) -> dict[str, str]:
    figure = results.figures.get
    return {
        "build, CPU s": _number(figure("build seconds")),
        "trimmed graph, CPU s": _number(figure("trimmed build seconds")),
        "ratio (at most 1.5x)": _ratio(results.build_ratio(1.5)),
        "tune, CPU s": _number(figure("tune seconds")),
        "resident MB": _number(figure("resident bytes"), _MEGABYTE),
        "described MB": _number(figure("described bytes"), _MEGABYTE),
        "budget MB": _number(results.memory_budget(), _MEGABYTE),
        "ratio (at most 1x)": _ratio(results.memory_share()),
    }


def _halves(_: str, results: Results) -> dict[str, str]:
    return {
        "embeddings alone": _rate(results.best("embeddings")),
        "embedding width": _setting(results.best("embeddings")),
        "whole graph alone": _rate(results.best("graph")),
        "walk width": _setting(results.best("graph")),
    }


def _latency(_: str, results: Results) -> dict[str, str]:
    names = (latency.figure_name(mode, threads) for mode in latency.MODES for threads in latency.THREADS)
    return {name: _number(results.figures.get(name)) for name in names}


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
        if all(cell == _ABSENT for row in rows.values() for cell in row.values()):
            continue
        header = ["workload", *next(iter(rows.values()))]
        table = [header, ["---"] * len(header), *([name, *row.values()] for name, row in rows.items())]
        lines += ["", f"### {title}", "", *(f"| {' | '.join(cells)} |" for cells in table)]
    return "\n".join(lines)
