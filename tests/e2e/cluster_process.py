"""Runs real servers on loopback as the shards and replicas of one database."""

import signal
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from calls import rpc
from server_process import ServerProcess, reserve_port, wait_until

# Demands every write so far.
LATEST = {"min_position": 2**64 - 1}


class Cluster:
    """Nodes that are ready for calls, and keep their addresses when they restart.

    `shards[i]` has the replicas of shard i. Node n, counted shard by shard, takes `data_dirs[n]` if there is one. At
    the end each node that runs must exit with status 0, and none may have died but by SIGKILL.
    """

    def __init__(self, folder: Path, url: str, shards: int, replicas: int, *flags: str, data_dirs: Sequence[Path] = (),
                 environment: Mapping[str, str] | None = None) -> None:
        self.url = url
        self.nodes: list[ServerProcess] = []
        self._holders = [reserve_port() for _ in range(shards * replicas)]
        addresses = [f"127.0.0.1:{holder.getsockname()[1]}" for holder in self._holders]
        by_shard = [slice(shard * replicas, (shard + 1) * replicas) for shard in range(shards)]
        peers = ",".join("+".join(addresses[shard]) for shard in by_shard)
        logs = Path(tempfile.mkdtemp(prefix="cluster-", dir=folder))
        try:
            for number, address in enumerate(addresses):
                own = ["--store", url, "--listen", address]
                if shards > 1:
                    own += ["--shard", f"{number // replicas}/{shards}", "--shard-addresses", peers]
                if number < len(data_dirs):
                    own += ["--data-dir", str(data_dirs[number])]
                self.nodes.append(ServerProcess(logs / f"node-{number}.log", *own, *flags, environment=environment))
        except BaseException:
            self.stop()
            raise
        self.shards = [self.nodes[shard] for shard in by_shard]
        # One gRPC target for them all.
        self.address = "ipv4:" + ",".join(addresses)

    def wait_until_indexed(self, collection: str) -> None:
        def is_indexed(node: ServerProcess) -> bool:
            return not rpc(node, "DescribeCollection", collection=collection, consistency=LATEST).collection.indexing

        wait_until(lambda: all(map(is_indexed, self.nodes)), f"the indices of {collection}", seconds=300)

    def stop(self) -> None:
        for node in self.nodes:
            node.process.send_signal(signal.SIGCONT)
        failures = [f"status {status}:\n{node.log()}" for node in self.nodes
                    if (status := node.stop()) not in (0, -signal.SIGKILL)]
        for holder in self._holders:
            holder.close()
        if failures:
            raise RuntimeError("\n".join(failures))

    def __enter__(self) -> "Cluster":
        return self

    def __exit__(self, failure: Any, *details: object) -> None:
        if failure:
            for node in self.nodes:
                print(f"The log of {node.address} ends:\n{node.log()[-2000:]}")
        self.stop()
