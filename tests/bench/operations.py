"""Times what an operator waits for, through the real server: a durable load, a restart, and overload."""

import tempfile
import time
from pathlib import Path
from typing import Any

import grpc
import numpy as np

import markdown_table
import workloads
from calls import Rows, create, packed, rpc, search, upsert
from server_process import ServerProcess
from stubs import pb

DEFAULT_WORKLOAD = "sift-spiked"
_BATCH_POINTS = 5000
_OVERLOAD = 5
_MEBIBYTE = 1 << 20


def resident_mebibytes(server: ServerProcess) -> float:
    return server.metrics()["robustnn_resident_memory_bytes"] / _MEBIBYTE


def _load(server: ServerProcess, points: Rows) -> float:
    """Returns the seconds that one client takes, waiting for each batch before it sends the next."""
    start = time.monotonic()
    for first in range(0, len(points), _BATCH_POINTS):
        batch = points[first:first + _BATCH_POINTS]
        upsert(server, "bench", range(first, first + len(batch)), batch)
    return time.monotonic() - start


def _offer(server: ServerProcess, request: Any, rate: float, seconds: float) -> dict[str, list[float]]:
    """Sends at a fixed rate, whatever comes back. Returns the seconds that each call took, by status."""
    taken: dict[str, list[float]] = {}
    calls = []
    start = time.monotonic()
    for turn in range(int(rate * seconds)):
        time.sleep(max(0.0, start + turn / rate - time.monotonic()))
        calls.append(server.stub.SearchBatch.future(request))
        calls[-1].add_done_callback(
            lambda call, sent=time.monotonic(): taken.setdefault(call.code().name, []).append(time.monotonic() - sent))
    for call in calls:
        call.exception()
    return taken


def _overload(server: ServerProcess, queries: Rows, seconds: float) -> dict[str, str]:
    request = pb.SearchBatchRequest(collection="bench", packed=packed(queries[:16]), options={"exact": True})
    start = time.monotonic()
    for call in [server.stub.SearchBatch.future(request) for _ in range(100)]:
        call.result()
    capacity = 100 / (time.monotonic() - start)
    before = resident_mebibytes(server)
    first_half = _offer(server, request, _OVERLOAD * capacity, seconds / 2)
    midway = resident_mebibytes(server)
    taken = _offer(server, request, _OVERLOAD * capacity, seconds / 2)
    refused = taken.get(grpc.StatusCode.RESOURCE_EXHAUSTED.name, [])
    return {
        "Calls a second: can serve, offered": f"{capacity:,.0f}, {_OVERLOAD * capacity:,.0f}",
        "Outcomes":
            ", ".join(f"{len(first_half.get(code, [])) + len(calls):,} {code}" for code, calls in taken.items()),
        "Milliseconds to refuse: median, 99th percentile":
            ", ".join(f"{1000 * np.percentile(refused, rank):.1f}" for rank in (50, 99)) if refused else "none refused",
        "Resident MiB: before, midway, after": f"{before:,.0f}, {midway:,.0f}, {resident_mebibytes(server):,.0f}",
    }


def study(data: Path, name: str, seed: int, rows: int | None) -> str:
    folder = workloads.prepare(data, name, seed, rows)
    points, queries = (np.load(folder / f"{part}.npy").astype(np.float32) for part in ("base", "queries"))
    workload = workloads.WORKLOADS[name]
    with tempfile.TemporaryDirectory(dir=data) as scratch:
        server = ServerProcess(Path(scratch) / "server.log")
        try:
            create(server, "bench", dimension=points.shape[1], distance={"ignore": workload.ignore, "p": workload.p})
            loading = _load(server, points)
            start = time.monotonic()
            while server.describe("bench").indexing:
                time.sleep(0.1)
            building = time.monotonic() - start
            peak = server.peak_memory()
            answer = search(server, "bench", queries[0])
            server.stop()

            start = time.monotonic()
            server.start()
            restarting = time.monotonic() - start
            if server.describe("bench").indexing or search(server, "bench", queries[0]) != answer:
                raise RuntimeError("the restart did not bring back the same index")
            figures = {
                "Points a second, durably": f"{len(points) / loading:,.0f}",
                "Seconds to index, after the load": f"{building:.1f}",
                "Seconds to restart": f"{restarting:.2f} ({restarting / building:.1%} of that)",
                "MiB of memory: counted by the budget, at the peak, after the restart":
                    f"{rpc(server, 'DescribeServer').memory_needed_bytes / _MEBIBYTE:,.0f}, {peak / _MEBIBYTE:,.0f}, "
                    f"{resident_mebibytes(server):,.0f}",
                "MiB on disk": f"{sum(file.stat().st_size for file in Path(scratch).rglob('*')) / _MEBIBYTE:,.0f}",
                **_overload(server, queries, seconds=min(30.0, building)),
            }
        finally:
            server.stop()
    table = markdown_table.table([{"Figure": figure, "Value": value} for figure, value in figures.items()])
    return f"{name}, {len(points):,} points of {points.shape[1]} floats.\n\n{table}"
