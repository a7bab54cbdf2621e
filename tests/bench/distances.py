"""Measures each kind of distance against a brute force for the same distance."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

import programs
import workloads
from datasets import Rows
from markdown_table import ABSENT, exact_recall, number, ratio, recall, table
from results import WANTED_RECALL, Check, Results
from workloads import Workload

DEFAULT_WORKLOAD = "words-spiked"
DEFAULT_ROWS = 100_000
_QUERIES = 300
_WANTED_LEAD = 5
_BUDGETED_SLOWDOWN = 3
_COST_UNIT = 1_000_000
_PLAIN = "distances/plain"


@dataclass(frozen=True)
class Variant:
    """A workload with one thing changed."""

    title: str
    workload: Workload
    # Files that replace or add to the original workload's.
    parts: dict[str, Rows] = field(default_factory=dict)
    # Whether it is searched in the collection of the variant `plain`, rather than in one of its own.
    overrides: bool = False


def variants(workload: Workload, base: Rows, seed: int) -> dict[str, Variant]:
    rng = np.random.default_rng([seed, 2])
    dimension, ignore = base.shape[1], workload.ignore
    costs = np.floor(rng.uniform(0.25, 1.75, (1, dimension)) * _COST_UNIT / ignore)
    masks = rng.permuted(np.tile(np.arange(dimension) % 2, (_QUERIES, 1)), axis=1)
    weights = 2 ** rng.uniform(-1, 1, (_QUERIES, dimension))
    incomplete = np.where(rng.random(base.shape, np.float32) < 0.2, np.float32("nan"), base)
    return {
        "plain": Variant(f"p = {workload.p:g}, `ignore` {ignore}", workload),
        "p-half": Variant("p = 0.5", replace(workload, p=0.5)),
        "p-three": Variant("p = 3", replace(workload, p=3)),
        "costs": Variant("unequal costs", workload, {"costs": costs.astype(np.float32)}),
        "missing": Variant("20% of stored values missing", workload, {"base": incomplete}),
        "masked": Variant("half the query masked", workload, {"weights": masks.astype(np.float32)}, overrides=True),
        "weights": Variant("per-search weights", workload, {"weights": weights.astype(np.float32)}, overrides=True),
        **{f"ignore-{count}": Variant(f"`ignore` {count}", replace(workload, ignore=count), overrides=True)
           for count in (0, ignore // 2, 2 * ignore)},
    }


def prepare(original: Path, workload: Workload, seed: int) -> dict[Path, Variant]:
    """Gives each variant of the workload in `original` a folder below it."""
    base, queries = np.load(original / "base.npy"), np.load(original / "queries.npy")[:_QUERIES]
    folders = {}
    for name, variant in variants(workload, base, seed).items():
        folder = original / (f"{_PLAIN}/overrides" if variant.overrides else "distances") / name
        if not workloads.is_written(folder):
            typed_queries = queries.astype(variant.parts.get("base", base).dtype)
            workloads.write(folder, variant.workload,
                            {"base": original / "base.npy", "queries": typed_queries, **variant.parts})
        folders[folder] = variant
    return folders


def _answered_by(scanned: float | None) -> str:
    if scanned is None:
        return ABSENT
    return {0.0: "index", 1.0: "scan"}.get(scanned, f"scan for {scanned:.1%}")


def _row(name: str, variant: Variant, results: Results) -> dict[str, str]:
    default, exact, brute = (results.best(search) for search in (f"{name} default", f"{name} exact", "trimmed scan"))
    trimmed = results.best("plain exact")
    slowdown = trimmed.rate / exact.rate if name == "costs" and trimmed and exact else None
    return {
        "distance": variant.title,
        "set by": "search" if variant.overrides else "collection",
        f"default recall (target {WANTED_RECALL})": recall(default),
        "default": number(default.rate if default else None),
        "answered by": _answered_by(results.figures.get(f"{name} default scanned")),
        "exact recall": exact_recall(exact),
        "exact": number(exact.rate if exact else None),
        "brute force": number(brute.rate if brute else None),
        f"default's lead (target {_WANTED_LEAD}x)":
            ratio(results.speedup(f"{name} default", ["trimmed scan"], _WANTED_LEAD)),
        f"exact time against trimmed (at most {_BUDGETED_SLOWDOWN}x)":
            ratio(Check(slowdown, slowdown <= _BUDGETED_SLOWDOWN) if slowdown else None),
    }


def render(folders: dict[Path, Variant], plain_folder: Path) -> str:
    """Lays out what was last measured in the folders. Our results for overrides are in `plain_folder`."""
    plain = programs.saved(plain_folder)
    shared = [search for search in plain.searches if search.name != "trimmed scan"]
    rows = []
    for folder, variant in folders.items():
        own = programs.saved(folder)
        rows.append(_row(folder.name, variant, Results(shared + own.searches, plain.figures | own.figures)))
    return table(rows)


def study(data: Path, name: str, seed: int, most_rows: int | None, sides: list[str]) -> str:
    original = workloads.prepare(data, name, seed, most_rows or DEFAULT_ROWS)
    folders = prepare(original, workloads.WORKLOADS[name], seed)
    for folder in folders:
        programs.write_truth(folder)
        if "rivals" in sides:
            programs.measure("rivals", folder, "brute")
    for folder, variant in folders.items():
        if "ours" in sides and not variant.overrides:
            programs.measure("ours", folder, "work")
    points = len(np.load(original / "base.npy", mmap_mode="r"))
    return (f"### Distances on {name}\n\n{points:,} points. Rates are queries per CPU second.\n\n"
            + render(folders, original / _PLAIN))
