"""Measures how often exact search finds the right original, and the right class, as damage grows."""

import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import datasets
import fashion_mnist
from cli_process import Cli
from datasets import Rows
from markdown_table import table
from server_process import ServerProcess
from workloads import QUERIES, Damage, Rng, speckled, spiked


@dataclass(frozen=True)
class Subject:
    """A labelled data set, and the damage to try on it."""

    name: str
    rows: Rows
    classes: Rows
    # The same for every damage, since a user does not know how much a query has.
    ignore: int
    damages: dict[str, Damage]


def _undamaged(_: Rng, __: Rows, rows: Rows) -> Rows:
    return rows


def _square(side: int, shade: int) -> Damage:
    def damage(rng: Rng, _: Rows, rows: Rows) -> Rows:
        corners = rng.integers(0, fashion_mnist.SIDE - side + 1, (2, len(rows), 1))
        down, across = np.divmod(np.arange(rows.shape[1]), fashion_mnist.SIDE)
        offsets = np.stack([down, across])[:, np.newaxis] - corners
        return np.where(((offsets >= 0) & (offsets < side)).all(axis=0), np.uint8(shade), rows)

    return damage


def _sensors(data: Path, name: str, ignore: int, spikes: tuple[int, ...]) -> Subject:
    labelled = datasets.load(data, name.lower())
    values = labelled[:, :-1]
    return Subject(name, (values - values.mean(axis=0)) / values.std(axis=0), labelled[:, -1], ignore,
                   {f"{count} spike{'s' * (count > 1)}": spiked(count) for count in spikes})


def _subjects(data: Path) -> Iterator[Subject]:
    yield _sensors(data, "Shuttle", 2, (1, 2, 3))
    yield _sensors(data, "Satellite", 6, (2, 6, 8))
    squares = {f"{colour} square, {side} x {side}": _square(side, shade)
               for colour, shade in (("white", 255), ("black", 0)) for side in (8, 12, 16)}
    speckles = {f"{count} pixels speckled": speckled(count) for count in (80, 240, 480)}
    yield Subject("Fashion-MNIST", fashion_mnist.images("train"), fashion_mnist.labels("train"), 144,
                  squares | speckles)


def _nearest(cli: Cli, collection: str, queries: Rows, p: int, ignore: int) -> list[int]:
    header, *results = cli.csv("search", collection, cli.save("queries.npy", queries), "--exact", "--limit=1",
                               f"--p={p}", f"--ignore={ignore}")
    return [int(result[header.index("id")]) for result in results]


def measure(cli: Cli, subject: Subject, seed: int, most_rows: int | None) -> Iterator[dict[str, str]]:
    """One row of the table for no damage, and one for each kind."""
    rng = np.random.default_rng(seed)
    held_out, stored = np.split(rng.permutation(len(subject.rows)), [QUERIES])
    stored = stored[:most_rows]
    copied, base = rng.choice(stored, QUERIES, replace=False), subject.rows[stored]
    cli.run("import", subject.name, cli.save("base.npy", base), "--no-wait")
    distances = {"L2": (2, 0), "L1": (1, 0), "ours": (1, subject.ignore)}
    for title, damage in {"none": _undamaged, **subject.damages}.items():
        print(f"Measuring {subject.name}: {title}", file=sys.stderr)
        queries = damage(rng, base, subject.rows[np.concatenate([copied, held_out])])
        originals, classes = {}, {}
        for name, (p, ignore) in distances.items():
            found = stored[_nearest(cli, subject.name, queries, p, ignore)]
            # By value, since a duplicate is as good as the original.
            same_row = (subject.rows[found[:QUERIES]] == subject.rows[copied]).all(axis=1)
            originals[f"original: {name}"] = f"{same_row.mean():.1%}"
            classes[f"class: {name}"] = f"{np.mean(subject.classes[found[QUERIES:]] == subject.classes[held_out]):.1%}"
        yield {"data": subject.name, "`ignore`": str(subject.ignore), "damage": title, **originals, **classes}


def study(data: Path, seed: int, most_rows: int | None) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        server = ServerProcess(Path(scratch) / "server.log", "--in-memory", "--threads", "1")
        try:
            cli = Cli(server.address, Path(scratch))
            rows = [row for subject in _subjects(data) for row in measure(cli, subject, seed, most_rows)]
        finally:
            server.stop()
    return f"### Right answers under damage\n\n{table(rows)}"
