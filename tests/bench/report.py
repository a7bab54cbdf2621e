"""Lays the results out as Markdown tables, one row a workload."""

from collections.abc import Callable, Iterable
from statistics import geometric_mean

import latency
from markdown_table import ABSENT, exact_recall, number, rate, ratio, recall, table
from results import BATCH_RIVALS, ONLINE_RIVALS, STOCK_RIVAL, STRICT_RECALL, WANTED_RECALL, Check, Results, Search
from workloads import WORKLOADS

_MEGABYTE = 1e6
_GIGABYTE = 1e9
_SIMILAR_ITEMS = [name for name, workload in WORKLOADS.items() if not workload.copies and not workload.clean]
_MEAN_TARGET = 8


def _setting(search: Search | None) -> str:
    return search.setting if search else ABSENT


def _winner(results: Results, rivals: Iterable[str], wanted: float = WANTED_RECALL) -> str:
    best = results.best(*rivals, recall=wanted)
    return f"{rate(best, wanted)}: {best.name} {best.setting}".strip() if best else ABSENT


def _lead(check: Check | None) -> str:
    return f"{number(check.value)}x" if check else ABSENT


def _online_rivals(_: str, results: Results) -> dict[str, str]:
    return {**{name: rate(results.best(name)) for name in ONLINE_RIVALS}, "best": _winner(results, ONLINE_RIVALS)}


def _batch_rivals(_: str, results: Results) -> dict[str, str]:
    return {**{name: rate(results.best(name)) for name in BATCH_RIVALS}, "best": _winner(results, BATCH_RIVALS)}


def _tuned(name: str, results: Results) -> dict[str, str]:
    online, batch = (100, 20) if WORKLOADS[name].copies else (4, 2)
    return {
        "recall": recall(results.best("tuned")),
        "one at a time": rate(results.best("tuned")),
        "against best online (target 4x, copies 100x)": ratio(results.speedup("tuned", ONLINE_RIVALS, online)),
        "batch": rate(results.best("tuned batch")),
        "against best batch (target 2x, copies 20x)": ratio(results.speedup("tuned batch", BATCH_RIVALS, batch)),
        "plan": _setting(results.best("tuned")),
    }


def _strict(_: str, results: Results) -> dict[str, str]:
    online = (*ONLINE_RIVALS, STOCK_RIVAL)
    return {
        "recall": recall(results.best("strict"), STRICT_RECALL),
        "one at a time": rate(results.best("strict"), STRICT_RECALL),
        "best online": _winner(results, online, STRICT_RECALL),
        "against it": _lead(results.speedup("strict", online, 1, STRICT_RECALL)),
        "batch": rate(results.best("strict batch"), STRICT_RECALL),
        "best batch": _winner(results, BATCH_RIVALS, STRICT_RECALL),
        "against that": _lead(results.speedup("strict batch", BATCH_RIVALS, 1, STRICT_RECALL)),
    }


def _untuned(name: str, results: Results) -> dict[str, str]:
    target = 30 if WORKLOADS[name].copies else 2
    return {
        f"recall (target {WANTED_RECALL})": recall(results.best("untuned")),
        "one at a time": rate(results.best("untuned")),
        "against best online (target 2x, copies 30x)": ratio(results.speedup("untuned", ONLINE_RIVALS, target)),
        "batch": rate(results.best("untuned batch")),
        "against best batch": _lead(results.speedup("untuned batch", BATCH_RIVALS, 1)),
    }


def _exact(_: str, results: Results) -> dict[str, str]:
    exact = results.best("exact")
    scanned, streamed = results.scanned_bytes_a_second(), results.figures.get("streamed bytes a second")
    return {
        "recall": exact_recall(exact),
        "one at a time": rate(exact),
        "against plain scan (target 1x)": ratio(results.speedup("exact", ["plain scan"], 1)),
        "against trimmed scan": _lead(results.speedup("exact", ["trimmed scan"], 1)),
        "batch": rate(results.best("exact batch")),
        "batch against plain scan (target 3x)": ratio(results.speedup("exact batch", ["plain scan"], 3)),
        "codes scanned, GB/s": number(scanned, _GIGABYTE),
        "streaming read, GB/s": number(streamed, _GIGABYTE),
        "share of bandwidth": f"{scanned / streamed:.0%}" if scanned and streamed else ABSENT,
    }


def _clean(_: str, results: Results) -> dict[str, str]:
    return {
        STOCK_RIVAL: rate(results.best(STOCK_RIVAL)),
        "untuned recall": recall(results.best("untuned")),
        "untuned": rate(results.best("untuned")),
        "untuned against it": _lead(results.speedup("untuned", [STOCK_RIVAL], 1)),
        "tuned recall": recall(results.best("tuned")),
        "tuned": rate(results.best("tuned")),
        "tuned against it (target 2x)": ratio(results.speedup("tuned", [STOCK_RIVAL], 2)),
    }


def _build(_: str, results: Results) -> dict[str, str]:
    figure = results.figures.get
    return {
        "build, CPU s": number(figure("build seconds")),
        "trimmed graph, CPU s": number(figure("trimmed build seconds")),
        "ratio (at most 0.75x)": ratio(results.build_ratio(0.75)),
        "tune, CPU s": number(figure("tune seconds")),
        "resident MB": number(figure("resident bytes"), _MEGABYTE),
        "described MB": number(figure("described bytes"), _MEGABYTE),
        "budget MB": number(results.memory_budget(), _MEGABYTE),
        "ratio (at most 1x)": ratio(results.memory_share()),
    }


def _threads(_: str, results: Results) -> dict[str, str]:
    speedup = results.thread_speedup(1.7)
    return {
        "one thread, s": number(results.figures["build wall seconds"] if speedup else None),
        "two threads, s": number(results.figures.get("two-thread build wall seconds")),
        "speed-up (target 1.7x)": ratio(speedup),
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


_TUNED = "After tune"
_CLEAN = [name for name, workload in WORKLOADS.items() if workload.clean]
_DAMAGED = [name for name in WORKLOADS if name not in _CLEAN]
# Each table's columns, and the workloads that it is for.
_TABLES: dict[str, tuple[Callable[[str, Results], dict[str, str]], Iterable[str]]] = {
    "Online rivals": (_online_rivals, _DAMAGED),
    "Batch rivals": (_batch_rivals, _DAMAGED),
    _TUNED: (_tuned, _DAMAGED),
    f"After tune, at recall {STRICT_RECALL}": (_strict, WORKLOADS),
    "Without tuning": (_untuned, _DAMAGED),
    "Exact search": (_exact, WORKLOADS),
    "Clean data, with nothing ignored": (_clean, _CLEAN),
    "Build and memory": (_build, WORKLOADS),
    "Build time by the clock": (_threads, WORKLOADS),
    "Each half of the index alone": (_halves, WORKLOADS),
    "Median milliseconds for one Search call on an idle server": (_latency, WORKLOADS),
}


def mean_lead(measured: dict[str, Results]) -> Check | None:
    """The geometric mean of the tuned leads. It needs every similar-item workload, and each one's recall to be met."""
    leads = [lead for name in _SIMILAR_ITEMS
             if name in measured and (lead := measured[name].speedup("tuned", ONLINE_RIVALS, 0))]
    if len(leads) < len(_SIMILAR_ITEMS):
        return None
    mean = geometric_mean(lead.value for lead in leads)
    return Check(mean, mean >= _MEAN_TARGET and all(lead.met for lead in leads))


def render(measured: dict[str, Results]) -> str:
    """Takes the results by workload. Rows and tables in which nothing was measured are left out."""
    lines = [f"Rates are queries per CPU second, at recall {WANTED_RECALL} or more unless another is shown."]
    for title, (columns, names) in _TABLES.items():
        cells = {name: columns(name, results) for name, results in measured.items() if name in names}
        rows = [{"workload": name, **row} for name, row in cells.items() if set(row.values()) != {ABSENT}]
        if rows:
            lines += ["", f"### {title}", "", table(rows)]
        if title == _TUNED and (mean := mean_lead(measured)):
            lines += ["", f"Geometric mean over the similar-item workloads (target {_MEAN_TARGET}x): {ratio(mean)}."]
    return "\n".join(lines)
