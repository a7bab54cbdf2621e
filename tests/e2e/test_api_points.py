"""Writing and reading points, with their payloads, filters and aliases."""

import numpy as np
import pytest

from calls import (all_points, assert_refused, create, fields, load, packed, pages, rpc, search, search_batch, upsert,
                   upsert_request, value)
from stubs import pb

EVERY_KIND = {"text": "né\0", "empty": "", "least": -2**63, "most": 2**63 - 1, "zero": 0, "whole": 3.0, "tiny": 5e-324,
              "no": False, "mixed": ["a", 1, 1.5, True], "none": []}
# Point i is at (i, 0).
PAYLOADS = [{"n": 0, "colour": "red"}, {"n": 1.0, "colour": "green", "tags": ["a", "b"]}, {"n": 2, "tags": []},
            {"n": 2**63 - 1, "colour": "red", "tags": ["b"]}, {"n": "2", "sold": True}, {}]
RED = {"equals": {"field": "colour", "value": value("red")}}


def load_shop(server):
    load(server, "shop", np.array([[i, 0] for i in range(len(PAYLOADS))]), PAYLOADS)


def ids_of(points):
    return "".join(point.id for point in points)


@pytest.fixture(scope="module")
def shop(module_server):
    load_shop(module_server)
    return module_server


def test_an_upsert_replaces_the_whole_point_and_the_last_in_a_batch_wins(server):
    load_shop(server)
    reply = upsert(server, "shop", ["0", "new", "0"], np.array([[7, 7], [8, 8], [9, 9]]), [{"a": 1}, {}, {"b": 2}])
    assert (reply.upserted, reply.replaced) == (2, 1)
    assert list(rpc(server, "Get", collection="shop", ids=["0"]).points) == [
        pb.Point(id="0", vector={"values": [9, 9]}, payload=fields({"b": 2}))]
    assert rpc(server, "Count", collection="shop").count == 7


def test_a_stream_answers_each_batch_and_ends_at_the_first_error(server):
    create(server, "c", dimension=2)
    batches = [("ab", 2), ("bcd", 2), ("e", 3), ("f", 2)]
    replies = server.stub.UpsertStream(upsert_request("c", ids, np.ones((len(ids), width))) for ids, width in batches)
    assert [next(replies), next(replies)] == [pb.UpsertResponse(upserted=2, replaced=0),
                                              pb.UpsertResponse(upserted=3, replaced=1)]
    assert_refused(lambda: next(replies), "INVALID_ARGUMENT", "dimension 3")
    assert ids_of(all_points(server, "c")) == "abcd"
    assert list(server.stub.UpsertStream(iter([]))) == []


def test_deleting_by_ids_and_by_filter(server):
    load_shop(server)
    assert rpc(server, "Delete", collection="shop", ids=["1", "1", "absent"]).deleted == 1
    assert [rpc(server, "Delete", collection="shop", filter=RED).deleted for _ in range(2)] == [2, 0]
    assert ids_of(search(server, "shop", [0, 0]).neighbors) == "245"
    assert rpc(server, "Get", collection="shop", ids=["0", "2"]).missing == ["0"]


@pytest.mark.parametrize("dtype", [np.float32, np.uint8])
def test_points_come_back_as_given_in_each_form(server, dtype):
    rows = np.array([[1, 2], [3, 255]], dtype)
    vectors = [{"uint8": row.tobytes()} if dtype == np.uint8 else {"values": row} for row in rows]
    points = [pb.Point(id="b", vector=vectors[0], payload=fields(EVERY_KIND)), pb.Point(id="a", vector=vectors[1])]
    create(server, "c", dimension=2, element_type=packed(rows).element_type)
    rpc(server, "Upsert", collection="c", points=points)

    def get(**options):
        return rpc(server, "Get", collection="c", ids=["b", "absent", "a"], options=options)

    assert get() == pb.GetResponse(points=points, missing=["absent"])
    assert get(packed=True).packed == upsert_request("c", "ba", rows, [EVERY_KIND, {}]).packed
    assert list(get(omit_vectors=True, omit_payloads=True).points) == [pb.Point(id="b"), pb.Point(id="a")]
    assert get(packed=True, omit_vectors=True, omit_payloads=True).packed == pb.PackedPoints(ids=["b", "a"])


@pytest.mark.parametrize("condition, expected", [
    (RED, "03"),
    ({"equals": {"field": "n", "value": value(1)}}, "1"),
    ({"equals": {"field": "tags", "value": value("b")}}, "13"),
    ({"equals": {"field": "sold", "value": value(True)}}, "4"),
    ({"any_of": {"field": "n", "values": [value(0), value("2")]}}, "04"),
    ({"any_of": {"field": "n"}}, ""),
    ({"range": {"field": "n", "gt": value(0), "lte": value(2)}}, "12"),
    ({"range": {"field": "n", "gte": value(0), "lt": value(2.0)}}, "01"),
    ({"range": {"field": "n", "gt": value(-2**63), "lt": value(2**63 - 1)}}, "012"),
    ({"range": {"field": "colour", "lt": value("h")}}, "1"),
    ({"has": "tags"}, "13"),
    ({"all": {"filters": [RED, {"has": "tags"}]}}, "3"),
    ({"any": {"filters": [RED, {"has": "tags"}]}}, "013"),
    ({"none": {"filters": [RED, {"has": "tags"}]}}, "245"),
    ({"all": {}}, "012345"),
    ({"any": {}}, ""),
    ({"ids": {"ids": ["5", "2", "absent"]}}, "25"),
    ({"exclude_ids": {"ids": ["5", "2"]}}, "0134"),
])
def test_a_filter_means_the_same_to_every_read(shop, condition, expected):
    assert rpc(shop, "Count", collection="shop", filter=condition).count == len(expected)
    assert ids_of(all_points(shop, "shop", filter=condition)) == expected
    assert ids_of(search(shop, "shop", [0, 0], filter=condition).neighbors) == expected


def test_a_search_returns_payloads_when_asked(shop):
    assert not search(shop, "shop", [1, 0]).neighbors[0].payload
    assert dict(search(shop, "shop", [1, 0], with_payload=True).neighbors[0].payload) == fields(PAYLOADS[1])
    reply = search_batch(shop, "shop", np.array([[5, 0], [3, 0]]), limit=1, with_payload=True)
    assert list(reply.payloads) == [pb.Payload(), pb.Payload(fields=fields(PAYLOADS[3]))]


def test_a_search_by_id_leaves_that_point_out(shop):
    assert ids_of(rpc(shop, "Search", collection="shop", id="0", options={"limit": 2}).neighbors) == "12"
    assert rpc(shop, "SearchBatch", collection="shop", ids=["0", "5"], options={"limit": 2}).ids == [*"1243"]
    assert_refused(lambda: rpc(shop, "Search", collection="shop", id="absent"), "NOT_FOUND", '"absent"')


def test_pages_have_the_size_asked_for(shop):
    assert [ids_of(page.points) for page in pages(shop, "shop", limit=4)] == ["0123", "45"]
    assert [ids_of(page.points) for page in pages(shop, "shop")] == ["012345"]
    assert rpc(shop, "Scroll", collection="shop", after="2", limit=1, options={"packed": True}).packed.ids == ["3"]


@pytest.mark.parametrize("in_columns", [False, True])
@pytest.mark.parametrize("shape, payload", [
    ((300, 8192), {}), ((150, 1), {"text": "x" * 60_000}), ((50, 1), {"list": [-1] * 10_000}),
], ids=["wide vectors", "long text", "values that grow on the wire"])
def test_pages_fit_a_stock_client(start_server, shape, payload, in_columns):
    server = start_server("--in-memory", "--memory-budget", "16G")
    request = upsert_request("c", range(shape[0]), np.ones(shape))
    request.packed.payloads.extend([pb.Payload(fields=fields(payload))] * shape[0])
    create(server, "c", dimension=shape[1])
    server.stub.Upsert(request)
    sizes = [len(page.points) + len(page.packed.ids)
             for page in pages(server, "c", limit=1_000_000, options={"packed": in_columns})]
    assert len(sizes) > 1 and sum(sizes) == shape[0]


def test_an_alias_moves_in_one_step(server):
    load(server, "old", np.ones((1, 2)))
    load(server, "new", np.ones((2, 2)))
    rpc(server, "UpdateAliases", set={"live": "old"})
    assert (server.describe("live").name, server.describe("old").aliases) == ("old", ["live"])
    assert_refused(lambda: rpc(server, "DropCollection", collection="old"), "FAILED_PRECONDITION", '"live"')
    assert_refused(lambda: rpc(server, "UpdateAliases", set={"live": "new", "other": "absent"}), "NOT_FOUND")
    assert rpc(server, "Count", collection="live").count == 1

    rpc(server, "UpdateAliases", set={"live": "new"})
    upsert(server, "live", ["x"], np.ones((1, 2)))
    assert (server.describe("old").points, server.describe("new").points) == (1, 3)
    rpc(server, "UpdateAliases", remove=["live", "absent"])
    assert_refused(lambda: server.describe("live"), "NOT_FOUND")
