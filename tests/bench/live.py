"""Searches under filters and beside writes, in the engine."""

from pathlib import Path

import markdown_table
import programs
import workloads
from results import Results

DEFAULT_WORKLOAD = "sift-spiked"
DEFAULT_ROWS = 100_000


def study(data: Path, name: str, seed: int, rows: int | None) -> str:
    # The other three quarters replace the stored points.
    folder = workloads.prepare(data, name, seed, 4 * (rows or DEFAULT_ROWS))
    results = Results()
    results.read(programs.run("live", folder).splitlines())
    table = markdown_table.table([
        {"Case": search.name, "Queries a second": markdown_table.number(search.rate), "Of settled": search.setting,
         "Recall": markdown_table.recall(search)}
        for search in results.searches])
    return (f"{name}, {results.figures['points']:,.0f} points; the trickle was "
            f"{results.figures['trickle upserts a second']:.0f} upserts a second.\n\n{table}")
