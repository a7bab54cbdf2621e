"""The queue, deadlines, cancellation and shutdown, seen while the server's one thread is busy."""

import queue
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from calls import assert_refused, health_of, load, packed, rpc, search, upsert, upsert_request
from server_process import is_sanitized, wait_until
from stubs import pb

ROWS = np.random.default_rng(1).integers(256, size=(200_000, 64), dtype=np.uint8)
QUICK = pb.SearchRequest(collection="noise", query={"uint8": ROWS[7].tobytes()}, options={"exact": True})
# Half a minute of work or more: with nearly every gap dropped, most points tie and the scan can prune little.
ENDLESS = pb.SearchBatchRequest(collection="noise", packed=packed(ROWS),
                                options={"exact": True, "limit": 1, "distance": {"ignore": 62}})
# Generous for a loaded machine, and far less than the work that must have stopped.
PROMPTLY = 10
# A deadline that leaves time to send a call and to see it in the metrics.
SOON = 6 if is_sanitized() else 3


@pytest.fixture
def server(start_server):
    server = start_server("--threads", "1", "--max-queue", "2", "--memory-budget", "16G")
    load(server, "noise", ROWS[:30_000])
    return server


def wait_for_metric(server, series, value):
    wait_until(lambda: server.metrics().get(series) == value, f"{series} to be {value}", PROMPTLY)


def occupy(server, **options):
    call = server.stub.SearchBatch.future(ENDLESS, **options)
    wait_for_metric(server, "robustnn_running_calls", 1)
    return call


def test_a_deadline_stops_the_work(server):
    assert occupy(server, timeout=SOON).code().name == "DEADLINE_EXCEEDED"
    wait_for_metric(server, "robustnn_running_calls", 0)
    # The client's own timer hangs up, and on a loaded machine it can be well ahead of the server's.
    series = [f'robustnn_requests_total{{code="{code}",method="SearchBatch"}}'
              for code in ["DEADLINE_EXCEEDED", "CANCELLED"]]
    wait_until(lambda: server.metrics().keys() & series, "the call to be counted", PROMPTLY)


def test_cancelling_stops_the_work(server):
    occupy(server).cancel()
    wait_for_metric(server, 'robustnn_requests_total{code="CANCELLED",method="SearchBatch"}', 1)
    assert server.metrics()["robustnn_running_calls"] == 0


def test_a_full_queue_refuses_reads_but_nothing_else(server):
    running = occupy(server)
    waiting = [server.stub.Search.future(QUICK) for _ in range(2)]
    wait_for_metric(server, "robustnn_queue_depth", 2)

    assert_refused(lambda: server.stub.Search(QUICK, timeout=PROMPTLY), "RESOURCE_EXHAUSTED", "queue is full")
    assert server.describe("noise").points == 30_000
    assert len(server.stub.ListCollections(pb.ListCollectionsRequest()).collections) == 1
    assert health_of(server.channel) == "SERVING"
    assert rpc(server, "DescribeServer").ready
    assert upsert(server, "noise", ["new"], ROWS[-1:]).upserted == 1
    assert rpc(server, "CreateSnapshot", collection="noise").points == 30_001

    running.cancel()
    assert [call.result(PROMPTLY).neighbors[0].id for call in waiting] == ["7", "7"]


def test_inspection_is_answered_in_the_middle_of_a_burst(server):
    running = occupy(server)
    searches, inspections = [], []
    for _ in range(100):
        searches += [server.stub.Search.future(QUICK) for _ in range(20)]
        inspections += [server.stub.DescribeCollection.future(pb.DescribeCollectionRequest(collection="noise")),
                        server.stub.ListCollections.future(pb.ListCollectionsRequest())]
    assert {call.code().name for call in inspections} == {"OK"}
    running.cancel()
    assert {call.code().name for call in searches} == {"OK", "RESOURCE_EXHAUSTED"}


def test_waiters_that_give_up_leave_the_queue_and_never_run(server):
    running = occupy(server)
    cancelled = server.stub.Search.future(QUICK)
    expiring = server.stub.Search.future(QUICK, timeout=SOON)
    wait_for_metric(server, "robustnn_queue_depth", 2)
    cancelled.cancel()
    assert expiring.code().name == "DEADLINE_EXCEEDED"
    wait_for_metric(server, "robustnn_queue_depth", 0)
    running.cancel()
    wait_for_metric(server, "robustnn_running_calls", 0)
    assert server.metrics()['robustnn_requests_total{code="OK",method="Search"}'] == 0


def test_concurrent_callers_each_get_their_own_answer(start_server):
    server = start_server("--threads", "2")
    load(server, "noise", ROWS[:1000])
    with ThreadPoolExecutor(32) as callers:
        nearest = callers.map(lambda row: search(server, "noise", row).neighbors[0].id, ROWS[:1000])
    assert list(nearest) == [str(row) for row in range(1000)]


@pytest.mark.parametrize("stop_signal", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_an_index_build(start_server, stop_signal):
    server = start_server("--threads", "1")
    load(server, "noise", ROWS)
    wait_until(lambda: 0 < server.describe("noise").indexing_progress < 1, "the build to start")
    server.process.send_signal(stop_signal)
    assert server.process.wait(PROMPTLY) == 0


def test_shutdown_serves_accepted_calls_and_refuses_new_ones(server):
    running = occupy(server)
    waiting = server.stub.Search.future(QUICK)
    wait_for_metric(server, "robustnn_queue_depth", 1)
    server.process.terminate()
    wait_until(lambda: health_of(server.channel) == "NOT_SERVING", "health to change", PROMPTLY)
    # The queue closes a moment later.
    wait_until(lambda: server.stub.Search.future(QUICK, timeout=0.1).code().name == "UNAVAILABLE", "refusals", PROMPTLY)
    assert_refused(lambda: server.stub.Search(QUICK), "UNAVAILABLE", "shutting down")
    running.cancel()
    assert waiting.result(PROMPTLY).neighbors[0].id == "7"
    assert server.process.wait(PROMPTLY) == 0


def open_stream(server):
    """Returns a queue for requests, which None closes, and the call."""
    requests = queue.SimpleQueue()
    call = server.stub.UpsertStream(iter(requests.get, None))
    call.add_done_callback(lambda _: requests.put(None))
    return requests, call


def test_idle_streams_are_bounded_and_hold_up_neither_writes_nor_shutdown(server):
    streams = [open_stream(server) for _ in range(64)]
    wait_for_metric(server, "robustnn_open_streams", 64)
    assert_refused(lambda: next(open_stream(server)[1]), "RESOURCE_EXHAUSTED", "64 streams are open")
    assert upsert(server, "noise", ["a"], ROWS[:1]).upserted == 1
    requests, replies = streams[0]
    requests.put(upsert_request("noise", ["a"], ROWS[:1]))
    assert next(replies).replaced == 1
    server.process.terminate()
    assert server.process.wait(PROMPTLY) == 0
    assert "cancelling the calls" not in server.log()


def test_shutdown_cancels_what_does_not_finish(server):
    running = occupy(server)
    server.process.terminate()
    assert server.process.wait(6 + PROMPTLY) == 0
    assert running.code().name in ["UNAVAILABLE", "CANCELLED"]
    assert "cancelling the calls" in server.log()
