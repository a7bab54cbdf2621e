"""The collections of the matrix, which are generated, and the operations that each one is put through."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from calls import Rows

# These four are as in matrix.cc.
SEARCH_BATCH = 100
WRITE_BATCH = 1000
LOAD_BATCH = 5000
GROUPS = 10

QUERIES = 4000
USUAL = "64 dimensions"
SEARCHES = ("indexed", "exact", "filtered", "budgeted", "masked", "explain", "by-id", "radius", "limit-100")
_FACTORS = 12
_RATINGS_A_USER = 20
_COPIES = 100


@dataclass(frozen=True)
class Case:
    name: str
    points: int
    # Searches, "recommend", "restart" and "writes". The build is always timed.
    operations: tuple[str, ...]
    dimension: int = 64
    ignore: int = 4
    missing_share: float = 0
    # How many times each point is stored.
    copies: int = 1

    @property
    def ratings(self) -> bool:
        return "recommend" in self.operations

    @property
    def costs(self) -> list[float]:
        """A budget of 1 pays for `ignore` coordinates of the middle price."""
        return [(1 + coordinate % 3) / 2 / max(self.ignore, 1) for coordinate in range(self.dimension)]

    @property
    def mask(self) -> list[str]:
        return [str(coordinate) for coordinate in range(0, self.dimension, 4)]

    def options(self, operation: str, radius: float) -> dict[str, Any]:
        """The keywords of the Python package."""
        options: dict[str, dict[str, Any]] = {
            "exact": {"exact": True}, "filtered": {"filter": {"group": 0}}, "budgeted": {"costs": self.costs},
            "masked": {"mask": self.mask}, "explain": {"explain": True}, "radius": {"radius": radius},
            "limit-100": {"limit": 100}}
        return options.get(operation, {})


def cases(quick: bool, most_rows: int | None) -> list[Case]:
    small, large, huge, other = (min(points, most_rows or points)
                                 for points in (1000, 100_000, 1_000_000, 20_000 if quick else 100_000))
    few, every = ("indexed", "exact", "writes"), (*SEARCHES, "restart", "writes")
    usual = {other: few, **({} if quick else {huge: (*few, "restart")}), small: every, large: every}
    unusual = Case(USUAL, other, few)
    return [
        *(Case(USUAL, points, usual[points]) for points in sorted(usual)),
        *(Case("missing values", points, few, missing_share=0.2) for points in sorted({small, other})),
        replace(unusual, name="768 dimensions", dimension=768, ignore=48),
        replace(unusual, name="9 dimensions", dimension=9, ignore=1),
        replace(unusual, name="ignore 0", ignore=0),
        replace(unusual, name="many duplicates", copies=_COPIES),
        *(Case("ratings", points, ("recommend",), 2 * _RATINGS_A_USER) for points in sorted({small, large})),
    ]


def _ratings(rng: np.random.Generator, users: int) -> Rows:
    """Each row is a user's items, whose popularity has a long tail, and then their ratings."""
    shape = (users, _RATINGS_A_USER)
    items = np.floor(30 * (max(users // 10, 1000) / 30 + 1) ** rng.random(shape)) - 30
    return np.hstack([items, rng.integers(1, 6, shape)]).astype(np.float32)


def generate(case: Case, seed: int) -> tuple[Rows, Rows]:
    """The points, which mix a few Gaussian factors, and other such points with `ignore` spikes as queries."""
    rng = np.random.default_rng(seed)
    if case.ratings:
        return _ratings(rng, case.points), _ratings(rng, QUERIES)
    mixing = rng.standard_normal((_FACTORS, case.dimension), np.float32) / np.float32(_FACTORS ** 0.5)

    def draw(count: int) -> Rows:
        rows: Rows = rng.standard_normal((count, _FACTORS), np.float32) @ mixing
        rows += np.float32(0.1) * rng.standard_normal(rows.shape, np.float32)
        return rows

    base, queries = np.resize(draw(-(-case.points // case.copies)), (case.points, case.dimension)), draw(QUERIES)
    if case.missing_share:
        base[rng.random(base.shape, np.float32) < case.missing_share] = np.nan
    spiked = rng.integers(case.dimension, size=(QUERIES, case.ignore))
    np.put_along_axis(queries, spiked, rng.uniform(5, 50, spiked.shape), axis=1)
    return base, queries


def write(folder: Path, case: Case, base: Rows, queries: Rows, seconds: float, radius: float) -> None:
    """Writes what bench-matrix and the CLI read."""
    np.save(folder / "base.npy", base)
    np.save(folder / "queries.npy", queries)
    (folder / "search.txt").write_text(f"{case.ignore} 1 10\n")
    (folder / "matrix.txt").write_text(" ".join(map(str, [seconds, radius, *case.costs, *case.mask])))
