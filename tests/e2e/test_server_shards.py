"""The cluster flags, and how nodes that ask each other hold up under load, short memory and a hung replica."""

import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from calls import assert_refused, load, packed, pages, rpc
from cluster_process import LATEST, Cluster
from postgres_process import PostgresProcess
from server_process import run_server

ROWS = np.random.default_rng(0).standard_normal((400, 8)).astype(np.float32)
STORE = ["--store", "postgresql://user:secret@127.0.0.1/unused"]


@pytest.fixture(scope="module")
def postgres():
    with PostgresProcess() as postgres:
        yield postgres


@pytest.fixture(scope="module")
def small(postgres, tmp_path_factory):
    """Each node runs one read at a time, in little memory."""
    with Cluster(tmp_path_factory.mktemp("small"), postgres.new_database(), 2, 2, "--threads", "1",
                 "--memory-budget", "256M") as cluster:
        load(cluster.nodes[0], "test", ROWS)
        yield cluster


def search(node, collection="test"):
    return rpc(node, "Search", collection=collection, id="7", consistency=LATEST)


@pytest.mark.parametrize("flags, phrase", [
    (["--shard", "0/1"], "needs --store"),
    (["--store", ""], "--store"),
    ([*STORE, "--shard", "2/2"], "I from 0 to N-1"),
    ([*STORE, "--shard", "1"], "I/N"),
    ([*STORE, "--shard", "0/2"], "a target for each"),
    ([*STORE, "--shard-addresses", "127.0.0.1:1,127.0.0.1:2"], "names 2 shards"),
    ([*STORE, "--shard", "0/2", "--shard-addresses", "127.0.0.1:1,127.0.0.1:2+"], "empty"),
    ([*STORE, "--peer-name", "localhost"], "--tls-cert"),
])
def test_mistaken_flags(tmp_path, flags, phrase):
    result = run_server(tmp_path, *flags)
    assert result.returncode == 2 and phrase in result.stderr and "secret" not in result.stderr


def test_nodes_that_wait_for_each_other_do_not_deadlock(small):
    def call(node):
        assert len(search(node).neighbors) == 10
        assert rpc(node, "Delete", collection="test", filter={"any": {}}).deleted == 0

    with ThreadPoolExecutor(48) as pool:
        list(pool.map(call, small.nodes * 60))


def test_wide_points_pass_in_pages_and_parts(small):
    rows = np.random.default_rng(1).standard_normal((150, 16384)).astype(np.float32)
    load(small.nodes[0], "wide", rows[:1])
    for first in range(0, len(rows), 30):
        rpc(small.nodes[0], "Upsert", collection="wide",
            packed={"ids": map(str, range(first, first + 30)), "vectors": packed(rows[first:first + 30])})
    found = list(pages(small.nodes[2], "wide", limit=1000, options={"packed": True}, consistency=LATEST))
    assert [id for page in found for id in page.packed.ids] == sorted(map(str, range(len(rows))))
    assert max(page.ByteSize() for page in found) <= 4 << 20
    nearest = rpc(small.nodes[2], "SearchBatch", collection="wide", packed=packed(rows[:40]), options={"limit": 1},
                  consistency=LATEST)
    assert nearest.ids == list(map(str, range(40)))


def test_searches_go_on_while_an_alias_moves(small):
    load(small.nodes[0], "other", ROWS + 100)
    rpc(small.nodes[0], "UpdateAliases", set={"live": "test"})
    for node in small.nodes:
        assert rpc(node, "Count", collection="live", consistency=LATEST).count == len(ROWS)
    with ThreadPoolExecutor(1) as pool:
        moving = pool.submit(lambda: [rpc(small.nodes[0], "UpdateAliases", set={"live": target})
                                      for target in ["other", "test"] * 40])
        while not moving.done():
            for node in small.nodes:
                found = rpc(node, "SearchBatch", collection="live", packed=packed(ROWS[:1]), options={"limit": 400})
                assert len(found.ids) == 400 and np.ptp(found.distances) < 100
        moving.result()


def test_a_snapshot_of_one_shard_is_refused(small):
    assert_refused(lambda: rpc(small.nodes[0], "CreateSnapshot", collection="test"), "FAILED_PRECONDITION", "shard")


def test_tuning_and_restoring_reach_every_shard(postgres, start_server, tmp_path):
    rows = np.random.default_rng(2).standard_normal((4600, 8)).astype(np.float32)
    snapshots = ["--snapshot-dir", str(tmp_path / "snapshots")]
    single = start_server(*snapshots)
    load(single, "test", rows)
    rpc(single, "CreateSnapshot", collection="test", snapshot="all")
    with Cluster(tmp_path, postgres.new_database(), 2, 1, *snapshots) as cluster:
        assert rpc(cluster.nodes[0], "RestoreSnapshot", collection="test", snapshot="all").collection.points == 4600
        cluster.wait_until_indexed("test")
        tuned = rpc(cluster.nodes[1], "Tune", collection="test", packed=packed(rows[:50] + 0.1))
        assert sum(segment.points for segment in tuned.segments) == 4600


def second_shard(start_server, url, cluster):
    """One more node that asks shard 0 of `cluster`."""
    addresses = ",".join(shard[0].address for shard in cluster.shards)
    return start_server("--store", url, "--shard", "1/2", "--shard-addresses", addresses)


def test_nodes_of_different_databases_refuse_to_mix(postgres, small, start_server):
    url = postgres.new_database()
    # The same writes, so that its position gives nothing away.
    load(start_server("--store", url), "test", ROWS)
    stranger = second_shard(start_server, url, small)
    for consistency in ({}, LATEST, {"allow_partial": True}):
        assert_refused(lambda: rpc(stranger, "Count", collection="test", consistency=consistency),
                       "FAILED_PRECONDITION", "same --store")
    assert_refused(lambda: rpc(stranger, "Delete", collection="test", filter={"all": {}}),
                   "FAILED_PRECONDITION", "same --store")
    assert rpc(small.nodes[0], "Count", collection="test", consistency=LATEST).count == len(ROWS)


def test_a_restored_backup_is_the_same_database(postgres, small, start_server):
    url = postgres.new_database()
    dump = subprocess.check_output(["pg_dump", "--format=custom", "--schema=robustnn", small.url])
    subprocess.run(["pg_restore", "--single-transaction", "--no-owner", f"--dbname={url}"], input=dump, check=True)
    restored = second_shard(start_server, url, small)
    assert rpc(restored, "Count", collection="test", consistency=LATEST).count == len(ROWS)


def test_a_hung_replica_costs_seconds_and_then_nothing(small):
    def seconds():
        start = time.monotonic()
        search(small.nodes[0])
        return time.monotonic() - start

    seconds()
    small.shards[1][0].process.send_signal(signal.SIGSTOP)
    try:
        assert sum(seconds() for _ in range(4)) < 8
        # Asking the hung replica again would cost at least two seconds.
        assert max(seconds() for _ in range(50)) < 1.9
    finally:
        small.shards[1][0].process.send_signal(signal.SIGCONT)
    assert small.nodes[0].metrics()['robustnn_shard_failures_total{shard="1"}'] == 0
