"""Times every operation through every interface, on generated collections of several sizes and kinds."""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np

import matrix_cases
import matrix_report
import programs
from calls import Rows, create, rpc, search_batch, sparse_vectors, upsert_request
from matrix_cases import GROUPS, LOAD_BATCH, QUERIES, SEARCH_BATCH, USUAL, WRITE_BATCH, Case
from matrix_interfaces import COLLECTION, Call, Target
from matrix_report import Measured, Rate
from results import Results
from server_process import ServerProcess
from stubs import pb

CELL_SECONDS = 0.15
# Takes an operation and the rows of the queries to use.
Prepare = Callable[[str, range], Call]


def cpu_seconds(server: ServerProcess) -> float:
    """By Linux's clock for another process, which is far finer than the ticks in /proc."""
    return time.clock_gettime(~server.process.pid << 3 | 2)


class _Tally:
    """Adds up the time that calls take, by the clock and of the server's CPU."""

    def __init__(self, server: ServerProcess) -> None:
        self._server = server
        self.done, self.seconds, self.cpu_seconds = 0, 0.0, 0.0

    def time(self, calls: list[Call], count: int) -> None:
        cpu_start, start = cpu_seconds(self._server), time.perf_counter()
        for call in calls:
            call()
        self.seconds += time.perf_counter() - start
        self.cpu_seconds += cpu_seconds(self._server) - cpu_start
        self.done += count

    def rows(self, count: int) -> range:
        """The queries that come next."""
        first = self.done % QUERIES
        return range(first, first + count) if first + count <= QUERIES else range(count)

    def rate(self) -> Rate:
        return Rate(self.done / self.seconds, self.done / self.cpu_seconds)


def _build(server: ServerProcess, case: Case, base: Rows) -> Rate:
    def store(first: int) -> None:
        rows = base[first:first + LOAD_BATCH]
        ids = range(first, first + len(rows))
        if case.ratings:
            rated, values = np.hsplit(rows, 2)
            items, indices = np.unique(rated.astype(int), return_inverse=True)
            users = sparse_vectors(items, np.full(len(rows), rated.shape[1]), indices, values)
            rpc(server, "Upsert", collection=COLLECTION, packed={"ids": map(str, ids), "vectors": {"sparse": users}})
        else:
            request = upsert_request(COLLECTION, ids, rows)
            request.packed.columns["group"].int_values.extend(id % GROUPS for id in ids)
            server.stub.Upsert(request)

    def wait() -> None:
        # A million points may take longer than the tests' own wait allows.
        while server.describe(COLLECTION).indexing:
            time.sleep(0.01)

    if case.ratings:
        create(server, COLLECTION, element_type=pb.ELEMENT_TYPE_SPARSE)
    else:
        create(server, COLLECTION, dimension=case.dimension, distance={"ignore": case.ignore})
    tally = _Tally(server)
    tally.time([*(partial(store, first) for first in range(0, case.points, LOAD_BATCH)), wait], case.points)
    return tally.rate()


def _restart(server: ServerProcess, points: int) -> Rate:
    server.stop()
    start = time.perf_counter()
    server.start()
    server.wait_until_indexed(COLLECTION)
    return Rate(points / (time.perf_counter() - start), points / cpu_seconds(server))


def _read(server: ServerProcess, prepare: Prepare, operation: str, batch: int, seconds: float) -> Rate:
    tally = _Tally(server)
    while tally.seconds < seconds:
        rows = tally.rows(max(batch, 20))
        tally.time([prepare(operation, rows[first:first + batch]) for first in range(0, len(rows), batch)], len(rows))
    return tally.rate()


def _write(server: ServerProcess, prepare: Prepare, batch: int, seconds: float) -> dict[str, Rate]:
    """Adds queries as new points and deletes them again, so that the collection keeps its size."""
    tallies = {"import": _Tally(server), "delete": _Tally(server)}
    while tallies["import"].seconds < seconds:
        for operation, tally in tallies.items():
            tally.time([prepare(operation, tally.rows(batch))], batch)
    server.wait_until_indexed(COLLECTION)
    return {operation: tally.rate() for operation, tally in tallies.items()}


def _interfaces(target: Target, batch: int) -> dict[str, tuple[Prepare, int]]:
    """All but the CLI, each with the rows in one call. They are connected."""
    target.reconnect()
    named = {"gRPC": target.grpc, "Python": target.python, "HTTP": target.http}
    for prepare in named.values():
        prepare("recommend" if target.case.ratings else "indexed", range(1))()
    return {name + suffix: (prepare, rows)
            for name, prepare in named.items() for suffix, rows in (("", 1), (" batch", batch))}


def _reads(target: Target, operation: str, seconds: float) -> dict[str, Rate]:
    # The first search of a kind may measure the index for it.
    target.grpc(operation, range(SEARCH_BATCH))()
    target.server.wait_until_indexed(COLLECTION)
    rates = {name: _read(target.server, prepare, operation, batch, seconds)
             for name, (prepare, batch) in _interfaces(target, SEARCH_BATCH).items()}
    # As many queries as fit the time, since each run also has to start and connect.
    rows = int(np.clip(rates["gRPC batch"].by_clock * seconds, SEARCH_BATCH, QUERIES))
    return rates | {"CLI": _read(target.server, target.cli, operation, rows, seconds)}


def _load_figures(target: Target, seconds: float) -> dict[str, float]:
    """What an empty call costs, and the latency of single searches from one caller and at half load."""
    def generate_load(*flags: str) -> dict[str, float]:
        figures: dict[str, float] = json.loads(target.run(
            "bench", str(target.folder / "queries.npy"), "--batch=1", *flags, output="json"))
        if figures["errors"]:
            raise RuntimeError(f"robustnn bench {' '.join(flags)} saw {figures['errors']} errors")
        return figures

    describe = partial(target.server.stub.DescribeServer, pb.DescribeServerRequest())
    empty = _read(target.server, lambda _operation, _rows: describe, "", 1, seconds)
    alone = generate_load(f"--seconds={3 * seconds}", "--concurrency=1")
    # Without a rate, it finds the throughput and then offers half of that.
    half = generate_load(f"--seconds={10 * seconds}", "--concurrency=4")
    return {"empty CPU seconds": 1 / empty.by_cpu, "empty ms": alone["empty_call_ms"],
            "single ms": 1000 / alone["queries_per_second"], "half rate": half["achieved_rate"],
            "half p50 ms": half["latency_p50_ms"], "half p99 ms": half["latency_p99_ms"]}


def _measure_server(server: ServerProcess, measured: Measured, folder: Path, seed: int, seconds: float) -> None:
    case, rates = measured.case, measured.rates
    base, queries = matrix_cases.generate(case, seed)
    rates["build"]["gRPC batch"] = _build(server, case, base)
    radius = 0.0
    if "radius" in case.operations:
        radius = float(np.median(search_batch(server, COLLECTION, queries[:SEARCH_BATCH], exact=True).distances))
    matrix_cases.write(folder, case, base, queries, seconds, radius)
    with closing(Target(server, case, queries, folder, radius)) as target:
        for operation in case.operations:
            if operation not in ("restart", "writes"):
                rates[operation] |= _reads(target, operation, seconds)
        if case.name == USUAL:
            measured.load = _load_figures(target, seconds)
    if "restart" in case.operations:
        rates["restart"]["gRPC batch"] = _restart(server, case.points)
    if "writes" in case.operations:
        with closing(Target(server, case, queries, folder, radius)) as target:
            for name, (prepare, batch) in (_interfaces(target, WRITE_BATCH) | {"CLI": (target.cli, QUERIES)}).items():
                for operation, rate in _write(server, prepare, batch, seconds).items():
                    rates[operation][name] = rate


def _measure_engine(measured: Measured, folder: Path) -> None:
    results = Results()
    results.read(programs.run("matrix", folder, *measured.case.operations, echo=False).splitlines())
    for name, value in results.figures.items():
        operation, interface, clock = name.split("/")
        if clock == "clock":
            measured.rates[operation][interface] = Rate(value, results.figures[f"{operation}/{interface}/cpu"])


def measure(data: Path, case: Case, seed: int, seconds: float = CELL_SECONDS) -> Measured:
    """Builds the collection twice: once in a server, for all of its interfaces, and once in process."""
    print(f"Measuring {case.name}, {case.points:,} points", file=sys.stderr)
    measured = Measured(case)
    data.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=data) as scratch:
        folder = Path(scratch)
        server = ServerProcess(folder / "server.log", "--threads", "1", "--http-listen", "127.0.0.1:0")
        try:
            _measure_server(server, measured, folder, seed, seconds)
        finally:
            server.stop()
        _measure_engine(measured, folder)
    return measured


def study(data: Path, seed: int, rows: int | None, quick: bool) -> str:
    return matrix_report.render([measure(data, case, seed) for case in matrix_cases.cases(quick, rows)])
