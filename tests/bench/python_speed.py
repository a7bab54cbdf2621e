"""Compares the Python package's batch upsert and batch search with the C++ client's, on one server.

    PYTHONPATH=client/python:tests/e2e /usr/bin/python3 tests/bench/python_speed.py

The two take turns, and each figure is the median of the rounds. Uploads read the same .npy file. The time that the CLI
takes to start and connect is measured and left out, since Python's is.
"""

import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import robustnn
from server_process import ServerProcess, binary

DIMENSION = 128
UPLOADED = 200_000
SEARCHED = 10_000
QUERIES = 1000
ROUNDS = 7


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def compare(what: str, cpp: Callable[[], float], python: Callable[[], float]) -> None:
    theirs, ours = np.median([(cpp(), python()) for _ in range(ROUNDS)], axis=0)
    print(f"| {what} | {theirs:,.0f} | {ours:,.0f} | {ours / theirs:.0%} |", flush=True)


def measure(folder: Path, address: str, client: robustnn.Client) -> None:
    def cli(*arguments: str | Path) -> str:
        return subprocess.run([binary("robustnn"), *arguments, "--server", address], check=True, capture_output=True,
                              text=True).stdout

    def upload_rate(upload: Callable[[], object], overhead: float = 0) -> float:
        rate = UPLOADED / (seconds(upload) - overhead)
        client.drop_collection("up")
        return rate

    def evaluate() -> float:
        figures = json.loads(cli("evaluate", "search", queries_file, "--format", "json"))
        return float(figures["batch_queries_per_second"])

    random = np.random.default_rng(0)
    # Few hidden factors, as in real data, so that the index is of use and the client's share of the time is large.
    points = (random.normal(size=(UPLOADED, 8)) @ random.normal(size=(8, DIMENSION))).astype(np.float32)
    queries = points[-QUERIES:]
    points_file, queries_file = folder / "points.npy", folder / "queries.npy"
    np.save(points_file, points)
    np.save(queries_file, queries)

    print("| | C++ | Python | Share |\n|---|---|---|---|")
    start_up = statistics.median(seconds(lambda: cli("health")) for _ in range(ROUNDS))
    compare("Points upserted a second",
            lambda: upload_rate(lambda: cli("import", "up", points_file, "--no-wait"), start_up),
            lambda: upload_rate(lambda: client.load("up", np.load(points_file, mmap_mode="r"), wait=False)))
    client.load("search", points[:SEARCHED])
    compare("Queries a second", evaluate, lambda: QUERIES / seconds(lambda: client.search_batch("search", queries)))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        server = ServerProcess(Path(folder) / "server.log")
        try:
            with robustnn.Client(server.address, progress=False) as client:
                measure(Path(folder), server.address, client)
        finally:
            server.stop()


if __name__ == "__main__":
    main()
