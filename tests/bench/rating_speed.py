"""The memory and speed of a real server on a long-tailed rating matrix, against SciPy's cosine user-kNN."""

import itertools
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse  # type: ignore

import markdown_table
import matrix
import rating_matrix
from calls import Rows
from cosine_knn import CosineKnn
from markdown_table import number
from rating_matrix import Matrix
from server_process import ServerProcess
from stubs import pb

DEFAULT_USERS = 200_000
_QUERIES = 256
_BATCH = 64
_NEIGHBORS = 100
_LIMIT = 10
_VISITOR_RATINGS = 3
_SETTLING_SECONDS = 10.0
_TIMING_SECONDS = 2.0

Call = Callable[[], object]


@dataclass(frozen=True)
class Rate:
    """Users answered in a second."""

    by_cpu: float
    by_clock: float


def _resident_bytes(server: ServerProcess) -> int:
    return int(Path(f"/proc/{server.process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def _rate(calls: Sequence[Call], users: int, cpu_seconds: Callable[[], float], seconds: float) -> Rate:
    """Times whole passes over `calls`, which answer `users` in all, so that every method has the same queries."""
    calls[0]()
    cpu_start, start = cpu_seconds(), time.monotonic()
    for passes in itertools.count(1):
        for call in calls:
            call()
        cpu, clock = cpu_seconds() - cpu_start, time.monotonic() - start
        if clock >= seconds and cpu > 0:
            break
    return Rate(passes * users / cpu, passes * users / clock)


def _visitors(ratings: Matrix, random: np.random.Generator) -> Matrix:
    """A few of each row's ratings."""
    picks = [np.sort(random.permutation(np.arange(first, last))[:_VISITOR_RATINGS])
             for first, last in itertools.pairwise(ratings.indptr)]
    places, starts = np.concatenate(picks), np.cumsum([0, *map(len, picks)])
    return sparse.csr_matrix((ratings.data[places], ratings.indices[places], starts), ratings.shape)


def _our_call(server: ServerProcess, queries: Matrix, ids: Rows | None) -> Call:
    user: dict[str, Any]
    common = {"collection": "bench", "options": {"limit": _LIMIT, "neighbors": _NEIGHBORS}}
    if queries.shape[0] == 1:
        user = {"ratings": dict(zip(map(str, queries.indices), queries.data))} if ids is None else {"id": str(ids[0])}
        return partial(server.stub.Recommend, pb.RecommendRequest(**common, **user))
    user = {"packed": {"sparse": rating_matrix.wire_form(queries)}} if ids is None else {"ids": map(str, ids)}
    return partial(server.stub.RecommendBatch, pb.RecommendBatchRequest(**common, **user))


def _compare(server: ServerProcess, rival: CosineKnn, queries: Matrix, ids: Rows | None, batch: int,
             seconds: float) -> dict[str, str]:
    users = queries.shape[0]
    parts = [(queries[first:first + batch], None if ids is None else ids[first:first + batch])
             for first in range(0, users, batch)]
    ours = _rate([_our_call(server, *part) for part in parts], users, partial(matrix.cpu_seconds, server), seconds)
    rates = {name: _rate([partial(rival.recommend, *part, _NEIGHBORS, _LIMIT, product) for part in parts], users,
                         time.process_time, seconds / 2) for name, product in rival.products.items()}
    best = max(rates, key=lambda name: rates[name].by_cpu)
    theirs = Rate(rates[best].by_cpu, max(rate.by_clock for rate in rates.values()))
    return {"Ours, by CPU": number(ours.by_cpu), "SciPy, by CPU": number(theirs.by_cpu),
            "Ratio by CPU": f"{number(ours.by_cpu / theirs.by_cpu)}x",
            "Ours, by the clock": number(ours.by_clock), "SciPy, by the clock": number(theirs.by_clock),
            "Ratio by the clock": f"{number(ours.by_clock / theirs.by_clock)}x", "SciPy's best product": best}


def _speeds(server: ServerProcess, ratings: Matrix, seed: int, seconds: float) -> list[dict[str, str]]:
    random = np.random.default_rng(seed)
    ids = random.choice(ratings.shape[0], min(_QUERIES, ratings.shape[0]), replace=False)
    rival = CosineKnn(ratings)
    kinds = {"Stored users": (ratings[ids], ids),
             f"Visitors with {_VISITOR_RATINGS} ratings": (_visitors(ratings[ids], random), None)}
    return [{"Calls": f"{kind}, {batch} a call"} | _compare(server, rival, queries, selves, batch, seconds)
            for kind, (queries, selves) in kinds.items() for batch in (1, _BATCH)]


def _load(server: ServerProcess, ratings: Matrix, settling_seconds: float) -> dict[str, str]:
    empty, start = _resident_bytes(server), time.monotonic()
    rating_matrix.load(server, "bench", ratings)
    loading = time.monotonic() - start
    time.sleep(settling_seconds)
    described = server.describe("bench")
    if described.ratings.count != ratings.nnz:
        raise RuntimeError(f"the server has {described.ratings.count} ratings of {ratings.nnz}")
    settled, peak = _resident_bytes(server), server.peak_memory()
    server.stop()
    start = time.monotonic()
    server.start()
    server.wait_until_indexed("bench")
    restarting = time.monotonic() - start
    time.sleep(settling_seconds)
    sizes = {"by Describe": described.memory_bytes, "resident growth, settled": settled - empty,
             "resident growth, at the load's peak": peak - empty,
             "resident growth, after a restart": _resident_bytes(server) - empty}
    return {"Ratings a second, durably and merged": number(ratings.nnz / loading),
            "Seconds to restart": number(restarting),
            **{f"Bytes a rating: {label}": number(size / ratings.nnz) for label, size in sizes.items()}}


def study(data: Path, seed: int, rows: int | None) -> str:
    users = rows or DEFAULT_USERS
    ratings = rating_matrix.generated(data, users, seed)
    scale = min(1.0, users / DEFAULT_USERS)
    with rating_matrix.running_server(data) as server:
        figures = _load(server, ratings, _SETTLING_SECONDS * scale)
        speeds = _speeds(server, ratings, seed, _TIMING_SECONDS * scale ** 0.5)
    memory = markdown_table.table([{"Figure": figure, "Value": value} for figure, value in figures.items()])
    return (f"Generated ratings: {users:,} users, {ratings.shape[1]:,} items, {ratings.nnz:,} ratings.\n\n{memory}\n\n"
            f"Users answered a second, with {_LIMIT} items from {_NEIGHBORS} neighbours and one call at a time. Our "
            f"CPU time is the whole server's, and our clock includes gRPC.\n\n{markdown_table.table(speeds)}")
