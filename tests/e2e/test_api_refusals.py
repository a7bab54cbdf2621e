"""Bad requests get the right code and a message that names the cause, and change nothing."""

import math

import grpc
import numpy as np
import pytest

from calls import assert_refused, create, load, packed, search, search_batch, value
from stubs import pb

MAX = 2**32 - 1
NOT_FINITE = [math.nan, math.inf, -math.inf]
GOOD = {"values": [1, 2, 3, 4]}
BAD_VECTORS = [
    ({}, "is empty"),
    ({"values": [1, 2, 3, 4], "uint8": b"1234"}, "several forms"),
    ({"float32": b"12345"}, "float32 has 5 bytes"),
    ({"values": [1, 2, 3]}, "dimension 3"),
    ({"values": [1, 2, 3, 4], "named": {"0": 1}}, "several forms"),
    ({"named": {"4": 1}}, 'named has the unknown coordinate "4"'),
    ({"named": {"b": math.nan, "1": 2}}, "named gives coordinate 1 twice"),
]
BAD_PACKED = [
    ({"dimension": 0, "data": bytes(16)}, "dimension is 0"),
    ({"dimension": MAX, "data": bytes(16)}, "data has 16 bytes"),
    ({"dimension": 4, "data": bytes(17)}, "data has 17 bytes"),
    ({"dimension": 4, "data": bytes(16), "element_type": 7}, "element_type is 7"),
    ({"dimension": 16, "data": bytes(16), "element_type": pb.ELEMENT_TYPE_UINT8}, "dimension 16"),
]
BAD_VALUES = [
    (pb.Value(), "is empty"),
    (value([[1]]), "is a list"),
    *[(value(number), "finite") for number in NOT_FINITE],
]
BAD_DISTANCES = [
    *[({"p": p}, "p is") for p in [0, 0.24, 16.1, -1, *NOT_FINITE]],
    *[({"ignore": ignore}, f"ignore is {ignore}") for ignore in [4, MAX]],
    *[({"ignore_share": share}, "ignore_share is") for share in [-0.1, 1, *NOT_FINITE]],
    *[({field: numbers}, f"{field} has {phrase}") for field in ["costs", "weights"] for numbers, phrase in [
        *[({"values": [1, 1, bad, 1]}, f"{bad} at coordinate 2") for bad in [-1, *NOT_FINITE]],
        ({"values": [1, 1, 1]}, "3 values"),
        ({"values": [1, 1, 1, 1], "named": {"0": 1}}, "both"),
        ({"named": {"e": 1}}, 'the unknown coordinate "e"'),
    ]],
    ({"ignore": 1, "costs": {"values": [1, 1, 1, 1]}}, "ignore and costs"),
    ({"budget": 1}, "no costs"),
    *[({"costs": {"values": [1, 1, 1, 1]}, "budget": budget}, "budget is") for budget in [-1, 4, *NOT_FINITE]],
    ({"mask": ["e"]}, "mask has the unknown"),
    ({"mask": ["0", "1", "2", "3"]}, "no coordinate"),
    *[({"missing_gap": gap}, "missing_gap is") for gap in [-1, math.nan]],
    *[({"min_overlap": share}, "min_overlap is") for share in [-0.1, 1.1, math.nan]],
]


@pytest.fixture(scope="module")
def server(module_server):
    load(module_server, "four", np.eye(4), coordinate_names=["a", "b", "c", "d"])
    load(module_server, "bytes", np.eye(4, dtype=np.uint8))
    yield module_server
    collections = module_server.stub.ListCollections(pb.ListCollectionsRequest()).collections
    assert [(collection.name, collection.points) for collection in collections] == [("bytes", 4), ("four", 4)]


def assert_invalid(server, method, *phrases, **fields):
    request = getattr(pb, method + "Request")(**{"collection": "four", **fields})
    assert_refused(lambda: getattr(server.stub, method)(request), "INVALID_ARGUMENT", *phrases)


@pytest.mark.parametrize("method", ["DescribeCollection", "DropCollection", "Upsert", "Delete", "Get", "Count",
                                    "Scroll", "Search", "SearchBatch", "Tune", "CreateSnapshot"])
def test_unknown_collection(server, method):
    request = getattr(pb, method + "Request")(collection="absent")
    assert_refused(lambda: getattr(server.stub, method)(request), "NOT_FOUND", "absent")


@pytest.mark.parametrize("name", ["", "a b", "../a", "é", "a\nb\0", "x" * 129, "\n" * 100_000], ids=lambda n: n[:8])
def test_bad_name(server, name):
    with pytest.raises(grpc.RpcError) as failure:
        create(server, name, dimension=4)
    message = failure.value.details()
    assert failure.value.code().name == "INVALID_ARGUMENT"
    assert "collection name" in message and message.isprintable() and len(message) < 1100


@pytest.mark.parametrize("settings, phrase", [
    *[({"dimension": dimension}, f"dimension is {dimension}") for dimension in [0, 65_537, MAX]],
    *[({"element_type": bad}, f"element_type is {bad}") for bad in [-1, 4, 2**31 - 1]],
    *[({"index": {"delta": delta}}, "delta is") for delta in [0, 0.36, *NOT_FINITE]],
    ({"index": {"profile": 3}}, "profile is 3"),
    ({"index": {"epsilon": 1}}, "guaranteed profile"),
    ({"index": {"profile": pb.PROFILE_GUARANTEED, "epsilon": 0}}, "epsilon is 0"),
    *[({"coordinate_names": names}, "coordinate_names has") for names in [["a"], [*"abca"], [*"abc1"], [*"abc", ""]]],
    *[({"distance": distance}, phrase) for distance, phrase in BAD_DISTANCES],
])
def test_bad_settings(server, settings, phrase):
    assert_invalid(server, "CreateCollection", phrase, collection="new", settings={"dimension": 4, **settings})


@pytest.mark.parametrize("options, phrase", [
    *[({"limit": limit}, f"limit is {limit}") for limit in [0, 10_001, MAX]],
    *[({"recall": recall}, "recall is") for recall in [0, 1.01, *NOT_FINITE]],
    *[({"distance": distance}, phrase) for distance, phrase in BAD_DISTANCES],
    *[({"effort": {"embedding_width": width}}, f"embedding_width is {width}") for width in [0, MAX]],
    ({"effort": {"walk_width": MAX}}, f"walk_width is {MAX}"),
    ({"effort": {"embeddings": 0, "walk_width": 0}}, "both 0"),
    *[({"effort": {"walk_margin": margin}}, "walk_margin is") for margin in [-1, *NOT_FINITE]],
    *[({"effort": {"stop_distance": distance}}, "stop_distance is") for distance in [-1, *NOT_FINITE]],
    *[({"radius": radius}, "radius is") for radius in [-1, math.nan]],
    ({"bicriteria": True}, "guaranteed profile"),
    ({"exact": True, "recall": 0.5}, "at most one"),
    ({"exact": True, "effort": {}}, "at most one"),
])
def test_bad_search_options(server, options, phrase):
    assert_invalid(server, "Search", phrase, query=GOOD, options=options)
    assert_invalid(server, "SearchBatch", phrase, queries=[GOOD], options=options)


@pytest.mark.parametrize("options", [
    {"limit": 10_000}, {"recall": 1}, {"recall": 5e-324}, {"distance": {"ignore": 3}},
    {"distance": {"ignore_share": 0}}, {"effort": {"embeddings": MAX - 1}}, {"effort": {"walk_width": 0}},
])
def test_extreme_options_that_are_allowed(server, options):
    assert len(search(server, "four", [1e30, 1e-45, 0, 0], **options).neighbors) == 4


@pytest.mark.parametrize("vector, phrase", BAD_VECTORS)
def test_bad_vector(server, vector, phrase):
    assert_invalid(server, "Search", "query", phrase, query=vector)
    assert_invalid(server, "SearchBatch", phrase, queries=[GOOD, vector])
    assert_invalid(server, "Tune", phrase, queries=[GOOD] * 50 + [vector])
    assert_invalid(server, "Upsert", phrase, points=[{"id": "a", "vector": GOOD}, {"id": "b", "vector": vector}])


@pytest.mark.parametrize("vectors, phrase", BAD_PACKED)
def test_bad_packed_vectors(server, vectors, phrase):
    assert_invalid(server, "SearchBatch", phrase, packed=vectors)
    assert_invalid(server, "Tune", phrase, packed=vectors)
    assert_invalid(server, "Upsert", phrase, packed={"ids": ["a"], "vectors": vectors})


@pytest.mark.parametrize("values", [[math.nan] * 4, [1, 2, math.inf, 4]], ids=["all missing", "infinite"])
def test_a_query_that_can_match_nothing_is_named(server, values):
    assert_invalid(server, "SearchBatch", "query 1", queries=[GOOD, {"values": values}])


def test_small_requests_cannot_ask_for_much_memory(start_server):
    server = start_server("--memory-budget", "16G")
    create(server, "wide", dimension=65_536)
    assert_invalid(server, "SearchBatch", "257 named vectors", collection="wide", queries=[{"named": {"0": 1}}] * 257)
    assert_invalid(server, "Search", "explain", collection="wide", query={"named": {"0": 1}},
                   options={"explain": True, "limit": 245})


def test_a_guaranteed_collection_that_cannot_fit(server):
    index = {"profile": pb.PROFILE_GUARANTEED, "delta": 0.9, "expected_points": 10**9}
    assert_refused(lambda: create(server, "new", dimension=100, index=index), "RESOURCE_EXHAUSTED", "memory budget")


def test_a_ragged_row_is_named(server):
    vectors = [GOOD, GOOD, {"values": [1]}]
    assert_invalid(server, "SearchBatch", "queries[2] has dimension 1", queries=vectors)
    assert_invalid(server, "Upsert", "points[2].vector has dimension 1", points=[{"vector": v} for v in vectors])


def test_a_batch_has_exactly_one_form(server):
    one_row = packed(np.ones((1, 4)))
    assert_invalid(server, "SearchBatch", "both set", queries=[GOOD], packed=one_row)
    assert_invalid(server, "Upsert", "both set", points=[{"id": "a", "vector": GOOD}],
                   packed={"ids": ["b"], "vectors": one_row})
    for method in ["Upsert", "SearchBatch", "Tune"]:
        assert_invalid(server, method, "the batch is empty")
    assert_invalid(server, "SearchBatch", "ids and queries are both set", queries=[GOOD], ids=["0"])
    assert_invalid(server, "Delete", "both set", ids=["0"], filter={"all": {}})
    assert_invalid(server, "Delete", "set ids or filter")
    assert_invalid(server, "Search", "query is empty")
    assert_invalid(server, "SearchBatch", "no queries", packed={"dimension": 4})
    assert_invalid(server, "Upsert", "no points", packed={"vectors": {"dimension": 4}})


@pytest.mark.parametrize("ids, phrase", [
    (["a"], "1 ids but 2 vectors"),
    (["a", ""], "0 bytes"),
    (["a", "x" * 513], "513 bytes"),
])
def test_a_refused_batch_stores_nothing(start_server, ids, phrase):
    server = start_server()
    load(server, "four", np.eye(4))

    def add(*ids):
        points = {"ids": ids, "vectors": packed(np.ones((2, 4)))}
        return server.stub.Upsert(pb.UpsertRequest(collection="four", packed=points))

    assert_refused(lambda: add(*ids), "INVALID_ARGUMENT", phrase)
    assert sorted(neighbor.id for neighbor in search(server, "four", [1] * 4).neighbors) == ["0", "1", "2", "3"]
    assert add("a", "b").upserted == 2


@pytest.mark.parametrize("number", [-1, 0.5, 256, math.nan])
def test_a_uint8_collection_holds_only_bytes(server, number):
    assert_invalid(server, "Upsert", "0 to 255", collection="bytes",
                   points=[{"id": "a", "vector": {"values": [0, number, 0, 0]}}])


def test_bad_tuning(server):
    assert_invalid(server, "Tune", "tuning queries is 49", queries=[GOOD] * 49)
    assert_invalid(server, "Tune", "tuning queries is 10001", packed=packed(np.ones((10_001, 4))))
    assert_invalid(server, "Tune", "exact", queries=[GOOD] * 50, options={"exact": True})
    assert_invalid(server, "Tune", "recall is nan", queries=[GOOD] * 50, options={"recall": math.nan})


def test_too_many_results(server):
    assert_refused(lambda: search_batch(server, "four", np.ones((101, 4)), limit=10_000), "INVALID_ARGUMENT", "split")


@pytest.mark.parametrize("payload, phrase", [
    *[({"f": bad}, phrase) for bad, phrase in BAD_VALUES],
    ({"f": value([1, math.nan])}, "finite"),
    ({"": value(1)}, "0 bytes"),
    ({"f" * 257: value(1)}, "257 bytes"),
    ({"f": value("x" * 2**16)}, "65536"),
])
def test_bad_payload(server, payload, phrase):
    points = [{"id": "a", "vector": GOOD}, {"id": "b", "vector": GOOD, "payload": payload}]
    assert_invalid(server, "Upsert", phrase, points=points)
    assert_invalid(server, "Upsert", phrase,
                   packed={"ids": ["a"], "vectors": packed(np.ones((1, 4))), "payloads": [{"fields": payload}]})


def test_a_bad_value_is_named_in_full(server):
    point = {"id": "a", "vector": GOOD, "payload": {"tags": value([1, [2]])}}
    assert_invalid(server, "Upsert", 'points[0].payload["tags"].list_value.values[1] is a list', points=[point])
    inner = {"any_of": {"field": "f", "values": [value(1), {}]}}
    assert_invalid(server, "Count", "filter.none.filters[1].any_of.values[1] is empty",
                   filter={"none": {"filters": [{"has": "f"}, inner]}})


def test_payloads_are_one_for_each_id(server):
    points = {"ids": ["a", "b"], "vectors": packed(np.ones((2, 4))), "payloads": [{}]}
    assert_invalid(server, "Upsert", "2 ids but 1 payloads", packed=points)


def nested(depth, innermost):
    return innermost if depth == 1 else {"all": {"filters": [nested(depth - 1, innermost)]}}


@pytest.mark.parametrize("bad_filter, phrase", [
    ({}, "filter is empty"),
    ({"any": {"filters": [{}]}}, "filters[0] is empty"),
    *[({"equals": {"field": "f", "value": bad}}, phrase) for bad, phrase in BAD_VALUES],
    *[({"any_of": {"field": "f", "values": [bad]}}, phrase) for bad, phrase in BAD_VALUES],
    *[({"range": {"field": "f", bound: bad}}, phrase) for bad, phrase in BAD_VALUES for bound in ["gt", "lte"]],
    ({"range": {"field": "f"}}, "bound"),
    ({"range": {"field": "f", "gte": value(1), "lt": value("z")}}, "strings"),
    ({"has": ""}, "0 bytes"),
    *[(nested(depth, {"has": "f"}), "16 deep") for depth in [17, 40]],
    ({"any": {"filters": [{"has": "f"}] * 1001}}, "1000"),
])
def test_bad_filter(server, bad_filter, phrase):
    for method in ["Count", "Scroll", "Delete"]:
        assert_invalid(server, method, phrase, filter=bad_filter)
    assert_invalid(server, "Search", phrase, query=GOOD, options={"filter": bad_filter})


@pytest.mark.parametrize("depth, kind, count", [(16, "ids", 1), (15, "exclude_ids", 3)])
def test_the_deepest_filter_is_served(server, depth, kind, count):
    deepest = nested(depth, {kind: {"ids": ["1"]}})
    assert server.stub.Count(pb.CountRequest(collection="four", filter=deepest)).count == count


@pytest.mark.parametrize("limit", [0, 1_000_001, MAX])
def test_bad_page_limit(server, limit):
    assert_invalid(server, "Scroll", f"limit is {limit}", limit=limit)


def test_a_request_over_the_limit(start_server):
    server = start_server("--memory-budget", "256M")
    queries = np.zeros((2**20, 4), np.uint8)
    assert_refused(lambda: search_batch(server, "four", queries), "RESOURCE_EXHAUSTED", str(2**22))


@pytest.mark.parametrize("method", ["Search", "DescribeCollection"])
@pytest.mark.parametrize("message", [b"\xff\xff\xff", b"\x0a\x01\xff", b"\x0a\x05a", b"\x7b\x7c"],
                         ids=["not protobuf", "not UTF-8", "cut short", "a group"])
def test_a_malformed_message_is_refused_without_a_log_line(server, method, message):
    log = server.log()
    call = server.channel.unary_unary(f"/robustnn.v1.RobustNN/{method}")
    assert_refused(lambda: call(message), "INVALID_ARGUMENT", f"not a valid robustnn.v1.{method}Request")
    assert server.log() == log


@pytest.mark.parametrize("method", ["Search", "DescribeCollection"])
def test_a_call_without_a_request(server, method):
    call = server.channel.stream_unary(f"/robustnn.v1.RobustNN/{method}")
    assert_refused(lambda: call(iter([])), "INVALID_ARGUMENT", "no request")
