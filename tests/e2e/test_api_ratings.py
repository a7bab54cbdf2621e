"""Sparse collections, Patch and Recommend."""

import math
import random

import numpy as np
import pytest

from calls import all_points, assert_refused, create, fields, load, rpc, sparse_vectors
from reference_distance import Reference
from stubs import pb

USERS = {
    "ann": {"alien": 5, "brazil": 4, "cars": 1},
    "bob": {"alien": 5, "brazil": 4, "cars": 1, "dune": 5, "elf": 2},
    "cat": {"alien": 4, "brazil": 5, "dune": 4},
    "dan": {"alien": 1, "cars": 5, "elf": 4, "fargo": 3},
    "eve": {"gigi": 3},
}
ITEMS = {item for ratings in USERS.values() for item in ratings}


def store(server, name, users, **settings):
    create(server, name, element_type=pb.ELEMENT_TYPE_SPARSE, **settings)
    rpc(server, "Upsert", collection=name, points=[
        pb.Point(id=user, vector={"named": ratings}, payload=fields({"name": user})) for user, ratings in users.items()
    ])


def stored(server, name="r", **request):
    return {point.id: dict(point.vector.named) for point in all_points(server, name, **request)}


def fast_form(rows):
    items = sorted({item for row in rows for item in row})
    return sparse_vectors(items, np.array([len(row) for row in rows]),
                          np.array([items.index(item) for row in rows for item in row]),
                          np.array([value for row in rows for value in row.values()]))


def patch(server, *patches, name="r"):
    reply = rpc(server, "Patch", collection=name, patches=patches)
    return reply.patched, reply.created, reply.overwritten


def recommend(server, name="r", id=None, ratings=None, **options):
    return rpc(server, "Recommend", collection=name, id=id, ratings=ratings, options=options)


def items_of(reply):
    return [entry.item for entry in reply.items]


def named(user):
    return {"equals": {"field": "name", "value": {"string_value": user}}}


@pytest.fixture
def server(server):
    store(server, "r", USERS)
    return server


@pytest.fixture(scope="module")
def shared(module_server):
    """For tests that leave "r" and "dense" as they are."""
    store(module_server, "r", USERS)
    load(module_server, "dense", np.ones((2, 3)))
    return module_server


def test_ratings_are_read_back(shared):
    assert stored(shared) == USERS
    assert stored(shared, filter=named("cat")) == {"cat": USERS["cat"]}
    reply = rpc(shared, "Get", collection="r", ids=["dan", "nobody", "ann"], options={"packed": True})
    assert (reply.packed.ids, reply.missing) == (["dan", "ann"], ["nobody"])
    sparse = reply.packed.vectors.sparse
    pairs = list(zip((sparse.items[i] for i in np.frombuffer(sparse.indices, "<u4")),
                     np.frombuffer(sparse.values, "<f4")))
    assert (sparse.counts, dict(pairs[:4]), dict(pairs[4:])) == ([4, 3], USERS["dan"], USERS["ann"])


def test_describe_summarises_the_ratings(shared):
    summary = shared.describe("r").ratings
    values = [value for ratings in USERS.values() for value in ratings.values()]
    assert (summary.count, summary.items, summary.lowest, summary.highest) == (len(values), len(ITEMS), 1, 5)
    assert summary.default_missing_gap == pytest.approx(2 * np.std(values), rel=0.05)
    assert not shared.describe("dense").HasField("ratings")


def test_writes_survive_snapshots_and_restarts(server):
    rpc(server, "Upsert", collection="r", packed={"ids": ["cat", "new"],
                                                  "vectors": {"sparse": fast_form([{"heat": 0}, {}])}})
    rpc(server, "Delete", collection="r", ids=["eve"])
    patch(server, {"id": "ann", "set": {"elf": 2}})
    expected = {"ann": USERS["ann"] | {"elf": 2}, "bob": USERS["bob"], "cat": {"heat": 0}, "dan": USERS["dan"],
                "new": {}}
    answer = recommend(server, id="ann")
    assert "gigi" not in items_of(answer)
    rpc(server, "CreateSnapshot", collection="r", snapshot="saved")
    rpc(server, "RestoreSnapshot", collection="copy", snapshot="saved")
    server.restart()
    for name in ["r", "copy"]:
        assert stored(server, name) == expected
        assert recommend(server, name, id="ann") == answer


@pytest.mark.parametrize("seed", range(8))
def test_search_agrees_with_the_reference(shared, seed):
    draw = random.Random(seed)
    items = [f"item-{number}" for number in range(14)]

    def ratings(count):
        return {item: draw.randrange(-4, 11) / 2 for item in draw.sample(items, count)}

    def dense(row):
        return [row.get(item, math.nan) for item in items]

    users = {str(user): ratings(draw.randint(1, 12)) for user in range(60)}
    store(shared, f"random-{seed}", users)
    for _ in range(15):
        query, limit = ratings(draw.randint(3, 10)), draw.choice([1, 5, 100])
        common = {"p": draw.choice([0.5, 1, 2, 3]), "ignore": draw.randrange(3)}
        gap = draw.choice([None, 0.5, 2.5, 20])
        weights = {item: draw.choice([1, 1, 0.5, 3]) for item in query}
        reference = Reference([weights.get(item, 0) for item in items], missing_gap=gap, **common)
        distance = common | {"weights": {"named": weights}} | ({"missing_gap": gap} if gap else {"skip_missing": True})
        expected = {user: reference.distance(dense(query), dense(row)) for user, row in users.items()}
        found = rpc(shared, "Search", collection=f"random-{seed}", query={"named": query},
                    options={"limit": limit, "distance": distance}).neighbors
        distances = [neighbor.distance for neighbor in found]
        assert distances == pytest.approx(sorted(filter(math.isfinite, expected.values()))[:limit], rel=1e-4), distance
        assert distances == pytest.approx([expected[neighbor.id] for neighbor in found], rel=1e-4)


def test_search_by_id_with_a_filter_and_an_explanation(shared):
    assert rpc(shared, "Search", collection="r", id="ann").neighbors[0].id == "bob"
    options = {"filter": named("cat"), "explain": True, "distance": {"ignore": 1, "missing_gap": 9}}
    (found,) = rpc(shared, "Search", collection="r", id="ann", options=options).neighbors
    assert (found.id, found.distance) == ("cat", 2)
    assert [dropped.name for dropped in found.explanation.dropped] == ["cars"]


def test_centring_forgives_a_harsh_rater(shared):
    store(shared, "centred", {"harsh": {"a": 1, "b": 2, "c": 3}, "flat": {"a": 4, "b": 4, "c": 4}}, center=True)
    best = rpc(shared, "Search", collection="centred", query={"named": {"a": 3, "b": 4, "c": 5}}).neighbors[0]
    assert (best.id, best.distance) == ("harsh", pytest.approx(0, abs=1e-6))


def test_patch_changes_only_what_it_names(server):
    assert patch(server, {"id": "ann", "set": {"alien": 2, "heat": 3}, "clear": ["cars", "absent"]},
                 {"id": "new", "set": {"alien": 1}}, {"id": "new", "set": {"alien": 4}}) == (2, 1, 2)
    rpc(server, "Patch", collection="r", ids=["eve", "eve"], ratings=fast_form([{"elf": 1, "up": 2}, {"elf": 5}]))
    assert stored(server) == USERS | {"ann": {"alien": 2, "brazil": 4, "heat": 3}, "new": {"alien": 4},
                                      "eve": {"gigi": 3, "elf": 5, "up": 2}}
    assert list(stored(server, filter=named("ann"))) == ["ann"]


def test_patch_of_a_dense_point(shared):
    load(shared, "named", np.ones((1, 3)), [{"kept": True}], coordinate_names=["x", "y", "z"])
    assert patch(shared, {"id": "0", "set": {"x": 7}, "clear": ["2"]}, name="named") == (1, 0, 2)
    assert_refused(lambda: patch(shared, {"id": "0", "set": {"y": 9}}, {"id": "1", "set": {"y": 9}}, name="named"),
                   "NOT_FOUND")
    assert_refused(lambda: patch(shared, {"id": "0", "set": {"w": 9}}, name="named"), "INVALID_ARGUMENT", "w")
    (point,) = all_points(shared, "named")
    np.testing.assert_array_equal(point.vector.values, [7, 1, math.nan])
    assert point.payload["kept"].bool_value


@pytest.mark.parametrize("bad", [
    {"set": {"a": math.nan}}, {"set": {"a": math.inf}}, {"set": {"a": 2e9}}, {"set": {"": 1}}, {"set": {"a" * 513: 1}},
    {"set": {"a": 1}, "clear": ["a"]}, {"id": "", "set": {"a": 1}}, {"set": dict.fromkeys(map(str, range(65_535)), 1)},
])
def test_a_bad_patch_changes_nothing(shared, bad):
    assert_refused(lambda: patch(shared, {"id": "bob", "set": {"alien": 1}}, {"id": "ann"} | bad), "INVALID_ARGUMENT")
    assert stored(shared) == USERS


@pytest.mark.parametrize("change", [{"counts": [2]}, {"counts": [1, 0]}, {"items": []}, {"values": b"1"}])
def test_a_malformed_fast_form_is_refused(shared, change):
    ratings = {"items": ["a"], "counts": [1], "indices": bytes(4), "values": bytes(4)} | change
    assert_refused(lambda: rpc(shared, "Patch", collection="r", ids=["ann"], ratings=ratings), "INVALID_ARGUMENT")


def test_a_stored_user_gets_unseen_items_and_then_popular_ones(shared):
    reply = recommend(shared, id="ann")
    best, last = reply.items[0], [entry for entry in reply.items if entry.score >= 0][-1]
    assert reply.neighbors == 3 and sorted(items_of(reply)) == sorted(ITEMS - set(USERS["ann"]))
    assert (best.item, best.support, best.popular) == ("dune", 2, False)
    assert 10 / 3 < best.predicted_rating <= 5
    assert last == pb.Recommendation(item="gigi", score=0, predicted_rating=3, support=1, popular=True)
    scores = [entry.score for entry in reply.items if not entry.popular]
    assert scores == sorted(scores, reverse=True)


def test_visitors(shared):
    reply = recommend(shared, ratings={"cars": 5, "elf": 4}, neighbors=1)
    assert {entry.item for entry in reply.items if not entry.popular} == {"alien", "fargo"}
    for ratings in [{}, {"unheard of": 5}]:
        reply = recommend(shared, ratings=ratings)
        assert reply.neighbors == 0 and all(entry.popular for entry in reply.items)
        assert (reply.items[0].item, reply.items[0].support, reply.items[0].predicted_rating) == ("alien", 4, 3.75)


def test_a_batch_equals_single_calls(shared):
    rows = [*USERS.values(), {}]
    visitors = [recommend(shared, ratings=row) for row in rows]
    for request, singles in [({"ids": list(USERS)}, [recommend(shared, id=user) for user in USERS]),
                             ({"visitors": [{"named": row} for row in rows]}, visitors),
                             ({"packed": {"sparse": fast_form(rows)}}, visitors)]:
        batch = rpc(shared, "RecommendBatch", collection="r", **request)
        assert list(zip(batch.counts, batch.neighbors)) == [(len(one.items), one.neighbors) for one in singles]
        assert list(zip(batch.items, batch.scores, batch.predicted_ratings, batch.supports, batch.popular)) == [
            (entry.item, entry.score, entry.predicted_rating, entry.support, entry.popular)
            for one in singles for entry in one.items]


def test_allow_exclude_and_filter(shared):
    assert items_of(recommend(shared, id="ann", allow={"ids": ["gigi", "elf", "alien", "absent"]})) == ["gigi", "elf"]
    assert items_of(recommend(shared, id="ann", allow={"ids": ["dune", "elf"]}, exclude=["dune"])) == ["elf"]
    assert items_of(recommend(shared, id="ann", allow={"ids": []})) == []
    assert set(items_of(recommend(shared, id="ann", exclude=["dune", "gigi"]))) == {"elf", "fargo"}
    assert set(items_of(recommend(shared, id="ann", filter=named("dan")))) == {"elf", "fargo"}


def test_a_wild_rating_neither_wins_nor_leaves_the_scale(shared):
    draw = random.Random(0)
    users = {str(user): {item: draw.randint(1, 5) for item in "abcdef"} | {"good": 5} for user in range(50)}
    users["0"] |= {"pushed": 1e9, "sunk": -1e9}
    store(shared, "wild", users)
    summary = shared.describe("wild").ratings
    assert (summary.lowest, summary.highest) == (1, 5) and summary.default_missing_gap < 5
    reply = recommend(shared, "wild", ratings={item: users["0"][item] for item in "abcdef"})
    assert items_of(reply)[0] == "good"
    for answer in [reply, recommend(shared, "wild"), recommend(shared, "wild", ratings={"a": 1e9})]:
        assert all(1 <= entry.predicted_rating <= 5 for entry in answer.items)


def test_limits_at_their_ends(shared):
    assert len(recommend(shared, id="ann", limit=1, neighbors=1).items) == 1
    assert len(recommend(shared, id="ann", limit=10_000, neighbors=1000).items) == 4
    store(shared, "empty", {"silent": {}})
    assert not recommend(shared, "empty", id="silent").items and not recommend(shared, "empty", ratings={"a": 1}).items


@pytest.mark.parametrize("method, request_fields", [
    *(("Recommend", {"id": "ann", "options": options}) for options in [
        {"limit": 0}, {"limit": 10_001}, {"neighbors": 0}, {"neighbors": 1001}, {"distance": {"p": 0}}]),
    ("Recommend", {"id": "ann", "ratings": {"a": 1}}), ("Recommend", {"ratings": {"a": math.inf}}),
    ("Recommend", {"ratings": {"": 1}}), ("Recommend", {"collection": "dense", "id": "0"}),
    ("RecommendBatch", {}), ("RecommendBatch", {"ids": ["ann"], "visitors": [{"named": {"a": 1}}]}),
    ("RecommendBatch", {"ids": ["ann"] * 101, "options": {"limit": 10_000}}),
    ("RecommendBatch", {"visitors": [{"values": [1, 2]}]}), ("Search", {"query": {"values": [1, 2]}}),
    ("Upsert", {"points": [{"id": "x", "vector": {"values": [1, 2]}}]}),
    ("CreateCollection", {"collection": "x", "settings": {"element_type": pb.ELEMENT_TYPE_SPARSE, "dimension": 3}}),
    ("CreateCollection", {"collection": "x", "settings": {"dimension": 3, "center": True}}),
])
def test_bad_input_is_refused(shared, method, request_fields):
    assert_refused(lambda: rpc(shared, method, **{"collection": "r"} | request_fields), "INVALID_ARGUMENT")


def test_unknown_users_and_collections(shared):
    assert_refused(lambda: recommend(shared, id="nobody"), "NOT_FOUND", "nobody")
    assert_refused(lambda: rpc(shared, "RecommendBatch", collection="r", ids=["ann", "nobody"]), "NOT_FOUND", "nobody")
    assert_refused(lambda: recommend(shared, "absent", id="ann"), "NOT_FOUND", "absent")
