"""The server refuses what would take it past its memory budget."""

from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest

from calls import all_points, assert_refused, create, load, rpc, search, search_batch, upsert, upsert_request
from server_process import is_sanitized
from stubs import pb

BUDGET = 256 * 2**20


@pytest.fixture
def server(start_server):
    return start_server("--memory-budget", "256M", "--threads", "2")


def assert_peak_below(server, limit):
    assert is_sanitized() or server.peak_memory() < limit


def test_writes_are_refused_first_and_what_was_accepted_reopens(server):
    # Fewer points than are ever indexed fill the budget, which keeps this quick.
    rows = np.random.default_rng(1).random((16, 16_384), np.float32)
    create(server, "c", dimension=rows.shape[1])

    def write(batch):
        try:
            return upsert(server, "c", [f"{batch}-{row}" for row in range(len(rows))], rows).upserted
        except grpc.RpcError as error:
            assert error.code().name == "RESOURCE_EXHAUSTED", error.details()
            return 0

    with ThreadPoolExecutor(8) as writers:
        accepted = sum(writers.map(write, range(BUDGET // rows.nbytes)))
    assert_refused(lambda: upsert(server, "c", range(48), np.tile(rows, (3, 1))), "RESOURCE_EXHAUSTED", "memory")
    assert accepted * rows[0].nbytes > BUDGET / 20
    assert search(server, "c", rows[0]).neighbors[0].distance == 0
    assert_peak_below(server, BUDGET)

    server.restart()
    assert rpc(server, "Count", collection="c").count == accepted
    assert_peak_below(server, BUDGET)
    rpc(server, "DropCollection", collection="c")
    load(server, "c", rows)


@pytest.mark.parametrize("repeated, code, phrase", [
    (b"\x12\x00", "INVALID_ARGUMENT", "points has more than 1000000 entries"),
    (b"\x1a\x02\x1a\x00", "RESOURCE_EXHAUSTED", "split it"),
    (b"\x78\x00", "RESOURCE_EXHAUSTED", "split it"),
], ids=["empty points", "empty payloads in parts that merge", "unknown fields"])
def test_a_message_that_would_parse_into_gigabytes(start_server, repeated, code, phrase):
    server = start_server("--memory-budget", "4G")
    call = server.channel.unary_unary("/robustnn.v1.RobustNN/Upsert")
    assert_refused(lambda: call(repeated * (2**26 // len(repeated))), code, phrase)
    assert_peak_below(server, BUDGET)


def test_a_message_of_the_largest_size_is_accepted(server):
    limit = rpc(server, "DescribeServer").limits.message_bytes
    count = limit // (4 * 1024 + 8)
    create(server, "c", dimension=1024)
    assert upsert(server, "c", range(count), np.ones((count, 1024))).upserted == count


def test_a_compressed_request_is_not_inflated(server):
    request = pb.DescribeCollectionRequest(collection="a" * BUDGET)
    assert_refused(lambda: server.stub.DescribeCollection(request, compression=grpc.Compression.Gzip),
                   "UNIMPLEMENTED", "gzip")
    assert_peak_below(server, BUDGET / 2)


def test_small_requests_for_large_replies(server):
    load(server, "c", np.random.default_rng(1).random((1000, 256)))
    for call in [lambda: search_batch(server, "c", np.ones((1000, 256)), limit=1000),
                 lambda: search_batch(server, "c", np.ones((40, 256)), limit=1000, explain=True),
                 lambda: rpc(server, "SearchBatch", collection="c", ids=["0"] * 20_000, options={"limit": 1}),
                 lambda: rpc(server, "SearchBatch", collection="c", queries=[{"named": {"0": 1}}] * 10_000),
                 lambda: rpc(server, "Get", collection="c", ids=["0"] * 50_000)]:
        assert_refused(call, "RESOURCE_EXHAUSTED", "split it")
    assert_peak_below(server, BUDGET / 2)


def test_a_page_ends_early_when_memory_is_short(start_server):
    server = start_server("--memory-budget", "128M")
    create(server, "c", dimension=1)
    batches = [upsert_request("c", [number], np.ones((1, 1)), [{"list": [True] * 5000}]) for number in range(25)]
    assert len(list(server.stub.UpsertStream(iter(batches)))) == 25
    assert 0 < len(rpc(server, "Scroll", collection="c").points) < 25
    assert [point.id for point in all_points(server, "c")] == sorted(map(str, range(25)))
