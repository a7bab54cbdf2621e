"""Measures real nodes on a real PostgreSQL, all on this machine, against one node on its own store."""

import itertools
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

import markdown_table
import matrix_cases
from calls import Rows, create, packed, rpc, upsert
from cluster_process import LATEST, Cluster
from markdown_table import number
from matrix import cpu_seconds
from operations import resident_mebibytes
from postgres_process import PostgresProcess
from server_process import ServerProcess, wait_until
from stubs import pb

DEFAULT_ROWS = 60_000
_DIMENSION = 128
_IGNORE = 8
_SHARDS = (1, 2, 4)
_WRITERS = 8
_SECONDS = 1.5
_LAG_SAMPLES = 200
_MEBIBYTE = 1 << 20
# The check of live recall would be counted as the cost of searches.
_FLAGS = ("--recall-check-share", "0")

Nodes = Sequence[ServerProcess]


def _timed(call: Callable[[int], object]) -> list[float]:
    """Makes one numbered call after another for a while, and returns the seconds that each took."""
    taken: list[float] = []
    end = time.perf_counter() + _SECONDS
    while (start := time.perf_counter()) < end:
        call(len(taken))
        taken.append(time.perf_counter() - start)
    return taken


def _percentiles(seconds: list[float]) -> str:
    return ", ".join(number(float(np.percentile(seconds, rank)), 1e-3) for rank in (50, 99))


def _describe(node: ServerProcess) -> Any:
    return rpc(node, "DescribeCollection", collection="bench", consistency=LATEST).collection


def _load(node: ServerProcess, points: Rows) -> float:
    """Returns the points a second, until every shard has them."""
    create(node, "bench", dimension=_DIMENSION, distance={"ignore": _IGNORE})
    start = time.perf_counter()
    for first in range(0, len(points), matrix_cases.LOAD_BATCH):
        batch = points[first:first + matrix_cases.LOAD_BATCH]
        upsert(node, "bench", range(first, first + len(batch)), batch)
    if _describe(node).points != len(points):
        raise RuntimeError("the shards do not hold every point")
    return len(points) / (time.perf_counter() - start)


def _memory(nodes: Nodes) -> dict[str, str]:
    """After a restart, which leaves out what the build has freed and the allocator has kept."""
    for node in nodes:
        node.restart()
    held = max(node.metrics()['robustnn_memory_bytes{collection="bench"}'] for node in nodes)
    return {"MiB a node in vectors, ids and indices": number(held, _MEBIBYTE),
            "MiB a node, resident": number(max(map(resident_mebibytes, nodes)))}


def _searches(nodes: Nodes, queries: Rows) -> dict[str, str]:
    def measure(method: str, requests: list[Any]) -> tuple[list[float], float]:
        """The seconds that each call took, and the CPU seconds of all the nodes for one call."""
        def call(turn: int) -> None:
            getattr(nodes[turn % len(nodes)].stub, method)(requests[turn % len(requests)])

        for turn in range(4 * len(nodes)):
            call(turn)
        before = sum(map(cpu_seconds, nodes))
        taken = _timed(call)
        return taken, (sum(map(cpu_seconds, nodes)) - before) / len(taken)

    size = matrix_cases.SEARCH_BATCH
    latencies, single = measure("Search", [pb.SearchRequest(collection="bench", query={"float32": query.tobytes()})
                                           for query in queries])
    _, batched = measure("SearchBatch", [pb.SearchBatchRequest(collection="bench", packed=packed(batch))
                                         for batch in np.split(queries, len(queries) // size)])
    found, truth = (np.reshape(rpc(nodes[0], "SearchBatch", collection="bench", packed=packed(queries[:500]),
                                   options={"exact": exact}).distances, (500, -1)) for exact in (False, True))
    return {"Recall": f"{np.mean(found <= truth[:, -1:]):.3f}",
            "Milliseconds a search: median, 99th percentile": _percentiles(latencies),
            "CPU microseconds a search, over all nodes": number(single, 1e-6),
            f"The same in batches of {size}": number(batched / size, 1e-6)}


def _single_writes(nodes: Nodes, points: Rows) -> dict[str, str]:
    def write(writer: int) -> int:
        node = nodes[writer % len(nodes)]
        return len(_timed(lambda turn: upsert(node, "writes", [f"{writer}-{turn % 100}"], points[turn % 100, None])))

    # Few ids, so that no index is built meanwhile.
    create(nodes[0], "writes", dimension=_DIMENSION)
    alone = write(0)
    with ThreadPoolExecutor(_WRITERS) as pool:
        together = sum(pool.map(write, range(_WRITERS)))
    return {f"Single writes a second: one caller, {_WRITERS} callers":
            f"{alone / _SECONDS:,.0f}, {together / _SECONDS:,.0f}"}


def _measure(nodes: Nodes, points: Rows, queries: Rows) -> dict[str, str]:
    empty = max(map(resident_mebibytes, nodes))
    loading = _load(nodes[0], points)
    while _describe(nodes[0]).indexing:
        time.sleep(0.1)
    memory = _memory(nodes)
    wait_until(lambda: all(_is_ready(node) for node in nodes), "the nodes to find each other")
    return {**memory, "MiB a node, resident when empty": number(empty), **_searches(nodes, queries),
            "Points a second, in bulk": f"{loading:,.0f}", **_single_writes(nodes, points)}


def _is_ready(node: ServerProcess) -> bool:
    call = node.stub.DescribeCollection.future(pb.DescribeCollectionRequest(collection="bench", consistency=LATEST))
    return call.exception() is None and not call.result().collection.indexing


def _lag(writer: ServerProcess, replica: ServerProcess, points: Rows) -> list[dict[str, str]]:
    """From the reply to a write until another replica's reply shows it."""
    ids = itertools.count()

    def lag(rows: int, demand: bool) -> float:
        position = upsert(writer, "lag", [next(ids) % 1000 for _ in range(rows)], points[:rows]).state.position
        request = pb.CountRequest(collection="lag", consistency={"min_position": position if demand else 0})
        start = time.perf_counter()
        while replica.stub.Count(request).state.position < position:
            pass
        return time.perf_counter() - start

    create(writer, "lag", dimension=_DIMENSION)
    rpc(replica, "Count", collection="lag", consistency=LATEST)
    empty = _timed(lambda turn: rpc(replica, "Count", collection="lag"))
    cases = {"One point; the reader polls": [lag(1, False) for _ in range(_LAG_SAMPLES)],
             "One point; the reader demands its position": [lag(1, True) for _ in range(_LAG_SAMPLES)],
             "1,000 points; the reader demands their position": [lag(1000, True) for _ in range(_LAG_SAMPLES // 4)],
             "No write: the read alone": empty}
    return [{"Write": case, "Milliseconds until the other replica shows it: median, 99th percentile":
             _percentiles(seconds)} for case, seconds in cases.items()]


def study(data: Path, seed: int, rows: int | None) -> str:
    case = matrix_cases.Case("cluster", rows or DEFAULT_ROWS, (), _DIMENSION, _IGNORE)
    points, queries = matrix_cases.generate(case, seed)
    data.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=data) as scratch, PostgresProcess(durable=True) as postgres:
        print("Measuring one node", file=sys.stderr)
        server = ServerProcess(Path(scratch) / "server.log", *_FLAGS)
        try:
            columns = {"One node, RocksDB": _measure([server], points, queries)}
        finally:
            server.stop()
        for shards in _SHARDS:
            title = f"{shards} shard{'s' * (shards > 1)}"
            print(f"Measuring {title}", file=sys.stderr)
            with Cluster(Path(scratch), postgres.new_database(), shards, 1, *_FLAGS) as cluster:
                columns[title] = _measure(cluster.nodes, points, queries)
        with Cluster(Path(scratch), postgres.new_database(), 1, 2, *_FLAGS) as cluster:
            lag = _lag(cluster.nodes[0], cluster.nodes[1], points)
    figures = [{"Figure": figure} | {title: column[figure] for title, column in columns.items()}
               for figure in next(iter(columns.values()))]
    return (f"{len(points):,} points of {_DIMENSION} floats. The nodes, PostgreSQL and the client share this machine, "
            f"so this shows costs and no speed-up.\n\n{markdown_table.table(figures)}\n\n{markdown_table.table(lag)}")
