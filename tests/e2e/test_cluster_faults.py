"""Kills and pauses nodes and crashes PostgreSQL under mixed load. ROBUSTNN_FAULT_ROUNDS sets how often."""

import itertools
import os
import random
import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import grpc
import numpy as np
import pytest

import robustnn
from calls import all_points, assert_refused, create, is_outage, load, packed, rpc, upsert
from cli_process import Cli
from cluster_process import LATEST, Cluster
from postgres_process import PostgresProcess
from server_process import wait_until
from stubs import pb

ROUNDS = int(os.environ.get("ROBUSTNN_FAULT_ROUNDS", "1"))
DIMENSION = 8
ROWS = np.random.default_rng(0).integers(0, 5, (900, DIMENSION)).astype(np.float32)


@pytest.fixture(scope="module")
def postgres():
    with PostgresProcess() as postgres:
        yield postgres


class Worker:
    """Writes ids of its own through any node, and reads each write back through any node.

    A point's first coordinate is its version. An id is never written again once it is deleted, or once a write to it
    has failed, since a paused node may yet carry that write out.
    """

    def __init__(self, number, clients):
        self.clients = clients
        self.random = random.Random(number)
        self.new_ids = (f"{number}-{count}" for count in itertools.count())
        self.versions = itertools.count(1)
        self.live = {}
        self.deleted = set()
        # The two versions that each such id may have, where None is absent.
        self.in_doubt = {}
        self.position = 0
        self.writes = self.reads = 0

    def run(self, stopping):
        while not stopping.wait(0.005):
            try:
                self.read(self.write())
            except robustnn.RobustNNError as error:
                if error.code != "DEADLINE_EXCEEDED" and not is_outage(error.code, error.message):
                    raise

    def any_client(self):
        client = self.random.choice(self.clients)
        client.position = self.position
        return client

    def write(self):
        client = self.any_client()
        ids = self.random.sample(list(self.live), min(len(self.live), self.random.choice([1, 4])))
        kind = self.random.choice(["upsert", "upsert", "patch", "delete", "filter"]) if ids else "upsert"
        version = next(self.versions) if kind in ("upsert", "patch") else None
        if kind == "upsert":
            ids += itertools.islice(self.new_ids, self.random.choice([1, 8]))
        elif kind == "patch":
            ids = ids[:1]
        try:
            if kind == "upsert":
                client.upsert("test", np.c_[[version] * len(ids), ROWS[:len(ids), 1:]], ids=ids)
            elif kind == "patch":
                client.patch("test", ids[0], set={0: version})
            else:
                deleted = client.delete("test", **({"ids": ids} if kind == "delete" else {"filter": {"$ids": ids}}))
                assert deleted <= len(ids)
        except robustnn.RobustNNError:
            self.in_doubt |= {id: (self.live.pop(id, None), version) for id in ids}
            raise
        self.position = client.position
        self.writes += 1
        for id in ids:
            if version is None:
                del self.live[id]
                self.deleted.add(id)
            else:
                self.live[id] = version
        return ids

    def read(self, ids):
        points = self.any_client().get("test", ids)
        assert dict(zip(points.ids, points.vectors[:, 0])) == {id: self.live[id] for id in ids if id in self.live}
        assert not self.deleted.intersection(self.any_client().search("test", ROWS[0], limit=50).ids)
        self.reads += 1

    def check(self, stored):
        """Takes its own ids out of `stored`."""
        assert {id: stored.pop(id, None) for id in self.live} == self.live
        assert not self.deleted.intersection(stored)
        for id, versions in self.in_doubt.items():
            assert stored.pop(id, None) in versions


@contextmanager
def mixed_load(cluster):
    """Gives the workers, and a function that waits until each has written and read some more."""
    stopping = threading.Event()
    with ExitStack() as clients, ThreadPoolExecutor() as pool:
        workers = [Worker(number, [
            clients.enter_context(robustnn.Client(node.address, timeout=1, job_timeout=1, retry_for=0))
            for node in cluster.nodes]) for number in range(3)]
        running = [pool.submit(worker.run, stopping) for worker in workers]

        def await_progress(writes, reads):
            goals = [(worker.writes + writes, worker.reads + reads) for worker in workers]

            def reached():
                for ended in filter(lambda future: future.done(), running):
                    ended.result()
                return all(worker.writes >= goal[0] and worker.reads >= goal[1] for worker, goal in zip(workers, goals))

            wait_until(reached, "writes and reads to go on", seconds=120)

        try:
            yield workers, await_progress
        finally:
            stopping.set()
        for future in running:
            future.result()


def search(node):
    request = pb.SearchRequest(collection="test", query={"values": ROWS[0]})
    return node.stub.Search(request, timeout=60)


def assert_searches_go_on(nodes):
    # Twice, so that each replica has its turn.
    for node in 2 * nodes:
        reply = search(node)
        assert reply.neighbors and not reply.state.missing_shards


def wait_until_whole(cluster):
    """Until every node reaches the database and every shard."""
    def is_whole(node):
        with suppress(grpc.RpcError):
            return not rpc(node, "Count", collection="test", consistency=LATEST).state.stale

    wait_until(lambda: all(map(is_whole, cluster.nodes)), "every node to be back")


def contents(node):
    return {point.id: point.vector.values[0] for point in all_points(node, "test", consistency=LATEST)}


def test_nothing_acknowledged_is_lost_and_nothing_deleted_returns(postgres, tmp_path):
    chance = random.Random(0)
    with Cluster(tmp_path, postgres.new_database(), 2, 2) as cluster:
        create(cluster.nodes[0], "test", dimension=DIMENSION)
        wait_until_whole(cluster)
        with mixed_load(cluster) as (workers, await_progress):
            for _ in range(ROUNDS):
                await_progress(20, 20)
                kept, wiped = chance.sample([chance.choice(shard) for shard in cluster.shards], 2)
                for node in (kept, wiped):
                    node.stop(signal.SIGKILL)
                assert_searches_go_on([node for node in cluster.nodes if node not in (kept, wiped)])
                await_progress(5, 2)
                shutil.rmtree(wiped.data_dir)
                for node in (kept, wiped):
                    node.start()
                wait_until_whole(cluster)

                await_progress(10, 10)
                paused = chance.choice(cluster.nodes)
                paused.process.send_signal(signal.SIGSTOP)
                assert_searches_go_on([node for node in cluster.nodes if node is not paused])
                await_progress(2, 0)
                paused.process.send_signal(signal.SIGCONT)
                wait_until_whole(cluster)

                await_progress(10, 10)
                postgres.stop()
                try:
                    assert_searches_go_on(cluster.nodes)
                finally:
                    postgres.start()
                wait_until_whole(cluster)
            await_progress(10, 10)

        # A node answers for its own shard itself, so this reads every replica.
        wait_until(lambda: all(a == b for a, b in itertools.pairwise(map(contents, cluster.nodes))), "equal replicas")
        wait_until(lambda: len({node.metrics()["robustnn_store_position"] for node in cluster.nodes}) == 1,
                   "equal positions")
        stored = contents(cluster.nodes[0])
        for worker in workers:
            worker.check(stored)
        assert not stored
    print(f"{ROUNDS} rounds, {sum(worker.writes for worker in workers)} acknowledged writes, "
          f"{sum(len(worker.in_doubt) for worker in workers)} ids in doubt")


def test_without_the_database_reads_are_stale_and_writes_fail(postgres, tmp_path):
    with Cluster(tmp_path, postgres.new_database(), 2, 1) as cluster, robustnn.Client(cluster.address) as client:
        node, cli = cluster.nodes[0], Cli(cluster.address, tmp_path)
        client.load("test", ROWS)
        wait_until_whole(cluster)
        postgres.stop()
        try:
            wait_until(lambda: all(each.metrics()["robustnn_store_stale"] for each in cluster.nodes), "staleness")
            assert_refused(lambda: upsert(node, "test", ["new"], ROWS[:1]), "UNAVAILABLE", "PostgreSQL")
            found, count = client.search("test", ROWS[7]), client.count("test")
            assert (found.ids[0], found.stale, count, count.stale) == ("7", True, len(ROWS), True)
            for flags in ([], ["--allow-partial"]):
                counted = cli.run("count", "test", "--format", "csv", *flags)
                assert counted.stdout == b"count\n900\n" and b"stale" in counted.stderr
            assert "PostgreSQL" in cli.refusal("export", "test", "--retry-for", "0", status=1)
            rescued = cli.run("export", "test", "--no-settings", "--min-position", "0")
            assert len(rescued.stdout.splitlines()) == len(ROWS) and b"stale" in rescued.stderr
            node.restart(signal.SIGKILL)
            assert search(node).state.stale and node.describe("test").points == len(ROWS)
        finally:
            postgres.start()
        wait_until_whole(cluster)
        client.upsert("test", ROWS[:1], ids=["new"])
        assert client.count("test") == len(ROWS) + 1


def test_three_shards_answer_as_two_did(postgres, tmp_path):
    def answers(node):
        request = {"collection": "test", "consistency": LATEST}
        found = rpc(node, "SearchBatch", packed=packed(ROWS[:20]), options={"exact": True, "limit": 30}, **request)
        return list(found.ids), list(found.distances), all_points(node, "test", consistency=LATEST)

    url = postgres.new_database()
    with Cluster(tmp_path, url, 2, 1) as two:
        load(two.nodes[0], "test", ROWS, [{"row": row} for row in range(len(ROWS))])
        rpc(two.nodes[1], "Delete", collection="test", ids=map(str, range(0, len(ROWS), 9)))
        expected = answers(two.nodes[0])
        assert len(expected[2]) == 800
    with Cluster(tmp_path, url, 3, 1, data_dirs=[node.data_dir for node in two.nodes]) as three:
        wait_until_whole(three)
        assert all(answers(node) == expected for node in three.nodes)
