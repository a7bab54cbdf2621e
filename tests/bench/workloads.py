"""Turns a data set into stored points, timed queries and tuning queries, each damaged in a seeded way.

The order of the random draws defines a workload: changing it changes every published figure.
"""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import datasets
import fashion_mnist
from datasets import Rows

QUERIES = 1000
# Timed and tuning queries may both be copies of stored points, and must not be of the same ones.
FEWEST_ROWS = 2 * QUERIES

Rng = np.random.Generator
# Takes the undamaged stored points and some rows, and returns a damaged copy of the rows.
Damage = Callable[[Rng, Rows, Rows], Rows]


def _overwrite(rng: Rng, rows: Rows, count: int, draw: Callable[[Rows], Rows]) -> Rows:
    """A copy of `rows` with `count` random coordinates of each replaced by draw(coordinates)."""
    rows = rows.copy()
    for block in np.array_split(rows, max(1, len(rows) // 20_000)):
        where = np.argpartition(rng.random(block.shape), count, axis=1)[:, :count]
        np.put_along_axis(block, where, draw(where).astype(rows.dtype), axis=1)
    return rows


def _spread(clean: Rows) -> np.float32:
    return np.float32(clean[:10_000].std())


def _undamaged(_: Rng, __: Rows, rows: Rows) -> Rows:
    return rows


def _occluded(rng: Rng, _: Rows, rows: Rows) -> Rows:
    return fashion_mnist.occlude(rng, rows)


def speckled(count: int) -> Damage:
    """`count` pixels turned black or white."""
    return lambda rng, _, rows: _overwrite(rng, rows, count, lambda where: 255 * rng.integers(0, 2, where.shape))


def spiked(count: int) -> Damage:
    """`count` values replaced by large bytes, or by floats of 5 to 50 deviations."""

    def damage(rng: Rng, clean: Rows, rows: Rows) -> Rows:
        if rows.dtype == np.uint8:
            return _overwrite(rng, rows, count, lambda where: rng.integers(128, 256, where.shape))
        signed = np.array([-_spread(clean), _spread(clean)])

        def spike(where: Rows) -> Rows:
            return np.asarray(rng.choice(signed, where.shape) * rng.uniform(5, 50, where.shape))

        return _overwrite(rng, rows, count, spike)

    return damage


def swapped(count: int) -> Damage:
    """Slight noise everywhere, and `count` values taken from other points, so that none looks wrong by itself."""

    def damage(rng: Rng, clean: Rows, rows: Rows) -> Rows:
        def borrow(where: Rows) -> Rows:
            return np.asarray(clean[rng.integers(0, len(clean), where.shape), where])

        blurred = (rows + rng.normal(0, 0.1 * float(_spread(clean)), rows.shape)).astype(rows.dtype)
        return _overwrite(rng, blurred, count, borrow)

    return damage


@dataclass(frozen=True)
class Workload:
    # None for Gaussian noise in 256 dimensions.
    dataset: str | None
    rows: int
    damage: Damage
    ignore: int
    p: float = 1
    limit: int = 10
    damaged_base: bool = False
    # Whether queries are made from stored points, rather than from points held out.
    copies: bool = False

    @property
    def clean(self) -> bool:
        return self.ignore == 0


WORKLOADS = {
    "images-occluded": Workload("images", 60_000, _occluded, ignore=144),
    "images-noisy": Workload("images", 60_000, speckled(40), ignore=80, damaged_base=True),
    "sift-spiked": Workload("sift", 1_000_000, spiked(4), ignore=8, damaged_base=True),
    "words-spiked": Workload("words", 300_000, spiked(4), ignore=8, damaged_base=True),
    "words-spiked-l2": Workload("words", 300_000, spiked(4), ignore=8, p=2, damaged_base=True),
    "words-copy": Workload("words", 300_000, swapped(25), ignore=25, limit=1, copies=True),
    "random-copy": Workload(None, 100_000, swapped(32), ignore=32, limit=1, copies=True),
    "images-clean": Workload("images", 60_000, _undamaged, ignore=0, p=2),
    "words-clean": Workload("words", 100_000, _undamaged, ignore=0, p=2),
    "sift-clean": Workload("sift", 100_000, _undamaged, ignore=0, p=2),
}


def generate(workload: Workload, source: Rows | None, seed: int, rows: int) -> dict[str, Rows]:
    """Returns `base`, `queries` and `tune`. No tuning query starts from the same point as a timed one."""
    rng, tune_rng = np.random.default_rng(seed), np.random.default_rng([seed, 1])
    if source is None:
        source = rng.standard_normal((QUERIES + rows, 256), np.float32)
    timed, stored, spare = np.split(rng.permutation(len(source)), [QUERIES, QUERIES + rows])
    clean = source[stored]
    base = workload.damage(rng, clean, clean) if workload.damaged_base else clean
    if workload.copies:
        timed = rng.choice(stored, QUERIES, replace=False)
        spare = np.setdiff1d(stored, timed)
    return {
        "base": base,
        "queries": workload.damage(rng, clean, source[timed]),
        "tune": workload.damage(tune_rng, clean, source[tune_rng.choice(spare, QUERIES, replace=False)]),
    }


def is_written(folder: Path) -> bool:
    return (folder / "search.txt").exists()


def write(folder: Path, workload: Workload, parts: Mapping[str, Rows | Path]) -> None:
    """Writes what the binaries read. A part given as a path is linked to."""
    folder.mkdir(parents=True, exist_ok=True)
    for part, values in parts.items():
        file = folder / f"{part}.npy"
        file.unlink(missing_ok=True)
        if isinstance(values, Path):
            file.symlink_to(os.path.relpath(values, folder))
        else:
            np.save(file, values)
    # Written last, so it marks the folder as complete.
    (folder / "search.txt").write_text(f"{workload.ignore} {workload.p} {workload.limit}\n")


def folder_of(data: Path, name: str, seed: int, most_rows: int | None) -> Path:
    return data / name / f"seed{seed}-rows{_rows(name, most_rows)}"


def _rows(name: str, most_rows: int | None) -> int:
    return min(WORKLOADS[name].rows, most_rows or WORKLOADS[name].rows)


def prepare(data: Path, name: str, seed: int, most_rows: int | None) -> Path:
    """Returns the workload's folder under `data`, writing it if need be."""
    workload = WORKLOADS[name]
    folder = folder_of(data, name, seed, most_rows)
    if not is_written(folder):
        source = datasets.load(data, workload.dataset) if workload.dataset else None
        write(folder, workload, generate(workload, source, seed, _rows(name, most_rows)))
    return folder
