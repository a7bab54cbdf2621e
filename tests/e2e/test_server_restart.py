"""What a restart keeps, and how the server behaves while it loads."""

import resource
import signal

import grpc
import numpy as np
import pytest

from calls import all_points, assert_refused, create, health_of, load, rpc, search_batch, upsert
from cli_process import Cli
from server_process import run_server, wait_until

ROWS = np.random.default_rng(1).random((4000, 16), np.float32)


@pytest.mark.parametrize("stop_signal", [signal.SIGTERM, signal.SIGKILL])
def test_a_restart_keeps_everything(server, stop_signal):
    load(server, "kept", ROWS[:100], [{"row": row} for row in range(100)], distance={"p": 2})
    upsert(server, "kept", ["1"], ROWS[-1:], [{"new": True}])
    rpc(server, "Delete", collection="kept", ids=["2"])
    rpc(server, "UpdateAliases", set={"live": "kept"})
    load(server, "dropped", ROWS[:10])
    rpc(server, "DropCollection", collection="dropped")

    def state():
        return [(collection.name, collection.aliases, collection.settings, all_points(server, collection.name))
                for collection in rpc(server, "ListCollections").collections]

    before = state()
    server.restart(stop_signal)
    assert state() == before
    assert rpc(server, "Count", collection="live", filter={"has": "row"}).count == 98


def test_a_restart_loads_the_links(server):
    built = 'robustnn_built_points_total{collection="c"}'
    load(server, "c", ROWS)
    server.wait_until_indexed("c")
    assert server.metrics()[built] == len(ROWS)
    answers = search_batch(server, "c", ROWS[:50], effort={})
    server.restart()
    collection = server.describe("c")
    assert (collection.indexed_points, collection.indexing, server.metrics()[built]) == (len(ROWS), False, 0)
    assert search_batch(server, "c", ROWS[:50], effort={}) == answers


def test_a_damaged_collection_is_reported_while_the_others_are_served(server, tmp_path):
    load(server, "large", ROWS[:1500])
    load(server, "small", ROWS[:10])
    rpc(server, "CreateSnapshot", collection="large", snapshot="kept")
    # This moves the points from the log into a table for each collection.
    server.restart()
    assert server.stop() == 0
    table = max(server.data_dir.glob("store/*.sst"), key=lambda path: path.stat().st_size)
    damaged = bytearray(table.read_bytes())
    damaged[len(damaged) // 2] ^= 1
    table.write_bytes(damaged)
    server.start()

    assert [bool(each["damage"]) for each in Cli(server.address, tmp_path).json("list")] == [True, False]
    assert_refused(lambda: upsert(server, "large", ["x"], ROWS[:1]), "DATA_LOSS", '"large"', "restore it")
    assert upsert(server, "small", ["x"], ROWS[:1]).upserted == 1
    assert server.metrics()["robustnn_damaged_collections"] == 1
    rpc(server, "RestoreSnapshot", collection="large", snapshot="kept", replace=True)
    server.restart()
    assert [each.points for each in rpc(server, "ListCollections").collections] == [1500, 11]


def test_while_the_disk_refuses_writes_reads_go_on_and_then_writes_resume(server):
    def stores(name):
        try:
            return upsert(server, "c", [name] * 1000, ROWS[:1000]).upserted == 1
        except grpc.RpcError as error:
            assert "disk" in error.details()
            return False

    load(server, "c", ROWS[:1500])
    usual = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (50_000, usual[1]))
    assert not stores("refused")
    assert search_batch(server, "c", ROWS[:1], limit=1).ids == ["0"]
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, usual)
    wait_until(lambda: stores("accepted"), "writes to resume")
    server.restart(signal.SIGKILL)
    assert rpc(server, "Get", collection="c", ids=["0", "refused", "accepted"]).missing == ["refused"]


def test_in_memory_writes_nothing(start_server):
    server = start_server("--in-memory")
    load(server, "c", ROWS)
    server.wait_until_indexed("c")
    assert not rpc(server, "DescribeServer").durable
    server.restart()
    assert not rpc(server, "ListCollections").collections
    assert not list(server.data_dir.iterdir())


def test_a_data_folder_that_cannot_be_used_is_named(server, tmp_path):
    (tmp_path / "file").touch()
    for folder in [server.data_dir, tmp_path / "file"]:
        result = run_server(tmp_path, "--listen", "0", "--metrics-listen", "off", "--data-dir", str(folder))
        assert result.returncode == 1
        assert str(folder) in result.stderr


def test_a_loading_server_is_alive_but_not_ready_and_can_be_stopped(start_server):
    def refusal(method, **request):
        try:
            rpc(server, method, **request)
        except grpc.RpcError as error:
            return error.code().name, "loading" in error.details()

    # Enough to take a second or so to load. If the load ends before the stop does, the next try has more.
    step = 1_000_000
    server = start_server("--memory-budget", "16G")
    create(server, "c", dimension=1)
    for points in range(step, 4 * step, step):
        upsert(server, "c", range(points - step, points), np.ones((step, 1)))
        assert server.stop() == 0

        server.start(until_ready=False)
        statuses = [health_of(server.channel, service) for service in ["liveness", "", "robustnn.v1.RobustNN"]]
        readiness = rpc(server, "DescribeServer").ready, server.metrics()["robustnn_ready"]
        refusals = [refusal("ListCollections"), refusal("Count", collection="c")]
        assert server.stop() == 0
        if "ready after" not in server.log():
            break
        server.start()
    else:
        pytest.fail("every load ran to its end")
    assert statuses == ["SERVING", "NOT_SERVING", "NOT_SERVING"]
    assert readiness == (False, 0)
    assert refusals == 2 * [("UNAVAILABLE", True)]

    server.start()
    assert health_of(server.channel) == "SERVING"
    assert server.describe("c").points == points
