"""Measures how the work of one query grows with the number of points."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

import datasets
import programs
import workloads
from markdown_table import number, recall, table
from results import WANTED_RECALL, Search

DELTAS = (0.1, 0.15, 0.2)
SIZES = (10_000, 30_000, 100_000, 300_000, 1_000_000)
_QUERIES = 300
_DIMENSION = 32
_FACTORS = 6
_COPIES = workloads.Workload(None, max(SIZES), workloads.swapped(4), ignore=4, limit=1, copies=True)


@dataclass(frozen=True)
class Work:
    """What one way of searching spends on a query."""

    search: Search
    evaluations: float

    @property
    def microseconds(self) -> float:
        return 1e6 / self.search.rate


@dataclass(frozen=True)
class Run:
    delta: float
    points: int
    embeddings: int
    default: Work
    exact: Work


def _prepare(data: Path, seed: int, delta: float, points: int) -> Path:
    """No two deltas share a file, so they can run side by side."""
    folder = data / f"scaling/seed{seed}-rows{points}/delta{delta:g}"
    if not workloads.is_written(folder):
        rng = np.random.default_rng([seed, 3])
        mixing = rng.standard_normal((_FACTORS, _DIMENSION), np.float32)
        source = rng.standard_normal((points + workloads.QUERIES, _FACTORS), np.float32) @ mixing
        parts = workloads.generate(_COPIES, source, seed, points)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "delta.txt").write_text(f"{delta}\n")
        workloads.write(folder, _COPIES, {"base": parts["base"], "queries": parts["queries"][:_QUERIES]})
    return folder


def measure(data: Path, seed: int, delta: float, points: int, again: bool) -> Run:
    folder = _prepare(data, seed, delta, points)
    if again or not programs.saved(folder).searches:
        programs.write_truth(folder)
        programs.measure("ours", folder, "work")
    results = programs.saved(folder)
    work = {search.name.split()[-1]: Work(search, results.figures[f"{search.name} evaluations"])
            for search in results.searches}
    return Run(delta, points, int(results.figures["embeddings"]), work["default"], work["exact"])


def render(runs: list[Run]) -> str:
    return table([{
        "delta": f"{run.delta:g}",
        "points": f"{run.points:,}",
        "embeddings": str(run.embeddings),
        f"recall (target {WANTED_RECALL})": recall(run.default.search),
        "evaluations": number(run.default.evaluations),
        "CPU µs": number(run.default.microseconds),
        "scan's evaluations": number(run.exact.evaluations),
        "scan's CPU µs": number(run.exact.microseconds),
    } for run in runs])


def plot(runs: list[Run], file: Path) -> None:
    pyplot = datasets.require("bench-plot", "matplotlib.pyplot")
    # Text stays text, and the same figures give the same file.
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "robustnn"})
    figure, panels = pyplot.subplots(1, 2, figsize=(9, 3.8), layout="constrained")
    by_delta = {delta: [run for run in runs if run.delta == delta] for delta in sorted({run.delta for run in runs})}
    lines = [(f"δ = {delta:g}", "o-", [(run.points, run.default) for run in group])
             for delta, group in by_delta.items()]
    # The scan does not depend on delta.
    lines.append(("exact scan", "ks--", [(run.points, run.exact) for run in by_delta[runs[0].delta]]))
    for panel, title, measure_of in zip(panels, ("Distance evaluations per query", "CPU microseconds per query"),
                                        ("evaluations", "microseconds")):
        for label, style, series in lines:
            panel.loglog([points for points, _ in series], [getattr(work, measure_of) for _, work in series], style,
                         label=label)
        panel.set(title=title, xlabel="points")
        panel.grid(alpha=0.3)
    panels[0].legend()
    file.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(file, metadata={"Date": None, "Creator": None})


def study(data: Path, seed: int, most_rows: int | None, deltas: list[float], again: bool, file: Path | None) -> str:
    sizes = sorted({min(size, most_rows or size) for size in SIZES})
    runs = [measure(data, seed, delta, points, again) for delta in deltas for points in sizes]
    if file:
        plot(runs, file)
    return f"### Work per query\n\n{render(runs)}"
