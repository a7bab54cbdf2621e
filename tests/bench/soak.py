"""Watches a real server's memory under a steady mix of every kind of call."""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import markdown_table
from calls import Rows, create, load, rpc, search, search_batch, upsert
from operations import resident_mebibytes
from server_process import ServerProcess

_DEFAULT_ROWS = 20_000
_DIMENSION = 64
_CLIENTS = 4
_PERIODS = 5


class _Client:
    """Keeps the collection at about the same size, so that any growth is a leak."""

    def __init__(self, server: ServerProcess, rows: int, seed: int, number: int) -> None:
        self._server, self._rows, self._name = server, rows, f"client-{number}"
        self._rng = np.random.default_rng([seed, number])
        self._surface = np.random.default_rng(seed).standard_normal((8, _DIMENSION))
        self.calls = 0

    def upsert(self, ids: list[str]) -> None:
        payloads = [{"group": int(group)} for group in self._rng.integers(100, size=len(ids))]
        upsert(self._server, "soak", ids, self._vectors(len(ids)), payloads)

    def run(self, end: float) -> None:
        while time.monotonic() < end:
            self._read()
            self.upsert(self._ids(4))
            rpc(self._server, "Delete", collection="soak", ids=self._ids(1))
            self.calls += 2
            if self._rng.random() < 0.005:
                self._copy_and_drop()
            time.sleep(0.05)

    def _vectors(self, count: int) -> Rows:
        return np.asarray(self._rng.standard_normal((count, 8)) @ self._surface, np.float32)

    def _ids(self, count: int) -> list[str]:
        return [str(row) for row in self._rng.integers(self._rows, size=count)]

    def _read(self) -> None:
        some = {"range": {"field": "group", "lt": {"int_value": int(self._rng.integers(1, 100))}}}
        search(self._server, "soak", self._vectors(1)[0])
        search_batch(self._server, "soak", self._vectors(4), filter=some, with_payload=True)
        rpc(self._server, "Get", collection="soak", ids=self._ids(5))
        rpc(self._server, "Count", collection="soak", filter=some)
        rpc(self._server, "Scroll", collection="soak", after=self._ids(1)[0], limit=20)
        self.calls += 5

    def _copy_and_drop(self) -> None:
        name = self._name
        load(self._server, name, self._vectors(2500))
        rpc(self._server, "CreateSnapshot", collection=name, snapshot=name)
        rpc(self._server, "RestoreSnapshot", collection=name, snapshot=name, replace=True)
        rpc(self._server, "DeleteSnapshot", snapshot=name)
        rpc(self._server, "DropCollection", collection=name)
        self.calls += 6


def study(data: Path, seed: int, rows: int | None, minutes: float) -> str:
    rows = rows or _DEFAULT_ROWS
    data.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=data) as scratch, ThreadPoolExecutor(_CLIENTS) as pool:
        server = ServerProcess(Path(scratch) / "server.log")
        try:
            create(server, "soak", dimension=_DIMENSION)
            clients = [_Client(server, rows, seed, number) for number in range(_CLIENTS)]
            clients[0].upsert([str(row) for row in range(rows)])
            end = time.monotonic() + 60 * minutes
            running = [pool.submit(client.run, end) for client in clients]
            samples = []
            while time.monotonic() < end:
                samples.append(resident_mebibytes(server))
                time.sleep(min(1.0, minutes))
            for client in running:
                client.result()
        finally:
            server.stop()
    table = markdown_table.table([
        {"Up to minute": f"{minutes * (number + 1) / _PERIODS:g}", "Least MiB": f"{period.min():.0f}",
         "Median": f"{np.median(period):.0f}", "Most": f"{period.max():.0f}"}
        for number, period in enumerate(np.array_split(np.array(samples), _PERIODS))])
    return f"Resident memory with {rows:,} points, over {sum(client.calls for client in clients):,} calls.\n\n{table}"
