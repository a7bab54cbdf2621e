"""What the API answers when it is used correctly."""

import numpy as np
import pytest

from calls import assert_refused, create, load, packed, search, search_batch
from stubs import pb

QUERY = [1, 2, 1, 5]
POINTS = {"a": [3, 4, 0, 5], "b": [3, 2, 1, 2], "c": [2, 3, 3, 1]}
FORMS = {
    "values": lambda row: pb.Vector(values=row),
    "float32": lambda row: pb.Vector(float32=np.array(row, "<f4").tobytes()),
    "named": lambda row: pb.Vector(named={str(i): value for i, value in enumerate(row)}),
    "uint8": lambda row: pb.Vector(uint8=bytes(row)),
}


def trimmed_distances(points, query, p, ignore):
    gaps = np.sort(np.abs(points.astype(np.float64) - query), axis=1)
    return (gaps[:, :points.shape[1] - ignore] ** p).sum(axis=1) ** (1 / p)


def found(reply):
    return [(neighbor.id, neighbor.distance) for neighbor in reply.neighbors]


@pytest.mark.parametrize("stored_as", [pb.ELEMENT_TYPE_FLOAT32, pb.ELEMENT_TYPE_UINT8])
@pytest.mark.parametrize("form", FORMS)
def test_worked_example_in_each_vector_form(server, form, stored_as):
    create(server, "example", dimension=4, element_type=stored_as)
    points = [pb.Point(id=name, vector=FORMS[form](row)) for name, row in POINTS.items()]
    assert server.stub.Upsert(pb.UpsertRequest(collection="example", points=points)).upserted == 3
    reply = server.stub.Search(
        pb.SearchRequest(collection="example", query=FORMS[form](QUERY), options={"distance": {"ignore": 2}}))
    assert found(reply) == [("b", 0), ("a", 1), ("c", 2)]
    assert (reply.exact, reply.ignore) == (True, 2)


@pytest.mark.parametrize("queries", [
    {"queries": [FORMS[form](QUERY) for form in ["named", "float32", "uint8"]]},
    {"packed": packed(np.array([QUERY] * 3, np.float32))},
    {"packed": packed(np.array([QUERY] * 3, np.uint8))},
    {"packed": {"dimension": 4, "data": np.array([QUERY] * 3, "<f4").tobytes()}},
], ids=["mixed forms", "packed float32", "packed uint8", "packed with no type"])
def test_a_batch_answers_in_columns(server, queries):
    load(server, "example", np.array(list(POINTS.values())), distance={"ignore": 2})
    reply = server.stub.SearchBatch(pb.SearchBatchRequest(collection="example", options={"limit": 2}, **queries))
    assert reply == pb.SearchBatchResponse(
        counts=[2] * 3, ids=["1", "0"] * 3, distances=[0, 1] * 3, exact=[True] * 3, ignore=[2] * 3,
        overlaps=[4] * 6)


def test_a_search_overrides_the_distance_field_by_field(server):
    load(server, "one", np.array([[3, 4, 12, 100]]), distance={"p": 2, "ignore": 2})
    for distance, expected in [({}, 5), ({"p": 1}, 7), ({"ignore": 1}, 13), ({"ignore_share": 0.75}, 3),
                               ({"p": 1, "ignore": 0}, 119)]:
        assert found(search(server, "one", [0] * 4, distance=distance)) == [("0", expected)]


def test_a_named_vector_lacks_what_it_leaves_out(server):
    create(server, "named", dimension=3, coordinate_names=["a", "b", "c"])
    point = pb.Point(id="p", vector={"named": {"a": 1, "2": 5}})
    server.stub.Upsert(pb.UpsertRequest(collection="named", points=[point]))
    request = pb.SearchRequest(collection="named", query={"named": {"b": 100, "c": 7}})
    assert list(server.stub.Search(request).neighbors) == [pb.Neighbor(id="p", distance=6, overlap=1)]


def test_a_batch_explains_each_result(server):
    load(server, "two", np.array([[0, 0, 9], [0, 5, 1]]), distance={"costs": {"values": [1, 1, 1]}})
    reply = search_batch(server, "two", np.array([[0, 0, 9], [np.inf, 5, np.nan]]), limit=1, explain=True)
    assert reply == pb.SearchBatchResponse(
        counts=[1, 1], ids=["0", "1"], distances=[0, 0], exact=[True] * 2, ignore=[0, 0], budget=1, overlaps=[3, 2],
        explanations=[{}, {"dropped": [{"coordinate": 0, "gap": np.inf}]}])


@pytest.mark.parametrize("distance", [
    {"costs": {"values": [1, 0.5, 2]}, "budget": 1.5, "weights": {"named": {"b": 2}}, "missing_gap": np.inf},
    {"ignore": 0, "mask": ["a", "2"], "skip_missing": True, "min_overlap": 0},
])
def test_settings_come_back_as_given(server, distance):
    settings = dict(dimension=3, element_type=pb.ELEMENT_TYPE_FLOAT32, coordinate_names=["a", "b", "c"],
                    distance={"p": 3, **distance},
                    index={"delta": 0.5, "profile": pb.PROFILE_GUARANTEED, "epsilon": 2, "expected_points": 3000})
    created = create(server, "c", **settings)
    assert created.settings == pb.CollectionSettings(**settings)
    assert (created.guarantee.points, created.guarantee.distance_factor) == (3000, pytest.approx(3))


def test_life_of_a_collection(server):
    created = create(server, "b", dimension=100)
    assert created.settings == pb.CollectionSettings(
        dimension=100, element_type=pb.ELEMENT_TYPE_FLOAT32, distance={"p": 1},
        index={"delta": 0.15, "profile": pb.PROFILE_FAST})
    assert created.ignore == 5
    assert (created.name, created.points, created.indexing, created.indexing_progress) == ("b", 0, False, 1)
    assert server.describe("b") == created
    assert found(search(server, "b", [0] * 100)) == []
    assert_refused(lambda: create(server, "b", dimension=3), "ALREADY_EXISTS", '"b"')

    settings = dict(dimension=8, element_type=pb.ELEMENT_TYPE_UINT8, distance={"p": 2, "ignore_share": 0.25},
                    index={"delta": 0.2, "profile": pb.PROFILE_FAST})
    other = create(server, "a", **settings)
    assert other.settings == pb.CollectionSettings(**settings)
    assert list(server.stub.ListCollections(pb.ListCollectionsRequest()).collections) == [other, created]

    server.stub.DropCollection(pb.DropCollectionRequest(collection="b"))
    assert list(server.stub.ListCollections(pb.ListCollectionsRequest()).collections) == [other]
    assert create(server, "b", dimension=3).settings.dimension == 3


@pytest.mark.parametrize("dtype", [np.float32, np.uint8])
def test_exact_search_equals_a_sorted_scan(server, dtype):
    rows = np.random.default_rng(1).uniform(0, 256, (1520, 37)).astype(dtype)
    points, queries = rows[:1500], rows[1500:]
    load(server, "points", points)
    for p, ignore in [(1, 0), (1, 5), (2, 0), (2, 36)]:
        reply = search_batch(server, "points", queries, exact=True, limit=7, distance={"p": p, "ignore": ignore})
        ids = np.array(reply.ids, int).reshape(-1, 7)
        for query, its_ids, distances in zip(queries, ids, np.reshape(reply.distances, (-1, 7)), strict=True):
            expected = trimmed_distances(points, query, p, ignore)
            assert len(set(its_ids)) == 7
            np.testing.assert_allclose(distances, np.sort(expected)[:7], rtol=1e-5)
            np.testing.assert_allclose(distances, expected[its_ids], rtol=1e-5)


def test_requests_may_exceed_the_usual_4_mib(server):
    points = np.random.default_rng(2).random((300, 8192), np.float32)
    load(server, "wide", points)
    assert search_batch(server, "wide", points, limit=1).ids == [str(row) for row in range(300)]


class TestIndexed:
    IGNORE = 4

    @pytest.fixture(scope="class")
    def data(self, module_server):
        """Loads 30,000 clustered points. Returns them, and queries from the same clusters with three spikes each."""
        random = np.random.default_rng(3)
        centres = random.normal(0, 4, (300, 48))
        rows = (centres[random.integers(300, size=30_500)] + random.normal(size=(30_500, 48))).astype(np.float32)
        points, queries = rows[:30_000], rows[30_000:]
        np.put_along_axis(queries, random.integers(48, size=(500, 3)), 1000, axis=1)
        load(module_server, "clusters", points, distance={"ignore": self.IGNORE})
        module_server.wait_until_indexed("clusters")
        return points, queries

    @staticmethod
    def recall(server, queries, **options):
        truth = np.reshape(search_batch(server, "clusters", queries, exact=True).ids, (-1, 10))
        replies = [search(server, "clusters", query, **options) for query in queries]
        return np.mean([len({n.id for n in reply.neighbors} & set(ids)) / 10 for reply, ids in zip(replies, truth)])

    def test_describe_reports_the_index(self, module_server, data):
        collection = module_server.describe("clusters")
        assert (collection.points, collection.indexed_points, collection.segments) == (30_000, 30_000, 1)
        assert collection.embeddings == np.ceil(30_000 ** 0.15)
        assert collection.memory_bytes > data[0].nbytes
        assert (collection.indexing_progress, collection.indexing_error) == (1, "")

    def test_default_search_meets_its_recall(self, module_server, data):
        assert self.recall(module_server, data[1][:200]) >= 0.95

    def test_the_index_reports_true_distances_and_that_it_is_not_exact(self, module_server, data):
        points, queries = data
        reply = search(module_server, "clusters", queries[0], effort={})
        ids = [int(neighbor.id) for neighbor in reply.neighbors]
        assert (len(ids), reply.exact, reply.ignore) == (10, False, self.IGNORE)
        np.testing.assert_allclose([neighbor.distance for neighbor in reply.neighbors],
                                   trimmed_distances(points[ids], queries[0], 1, self.IGNORE), rtol=1e-5)

    @pytest.mark.parametrize("effort, uses_embeddings", [({}, True), ({"embeddings": 0}, False)])
    def test_effort_reaches_the_engine(self, module_server, data, effort, uses_embeddings):
        series = 'robustnn_distance_evaluations_total{collection="clusters",kind="embedding"}'
        before = module_server.metrics()[series]
        search(module_server, "clusters", data[1][0], effort=effort)
        assert (module_server.metrics()[series] > before) == uses_embeddings

    def test_the_widest_effort_is_served(self, module_server, data):
        effort = {"embeddings": 2**32 - 1, "embedding_width": 100_000, "walk_width": 100_000}
        assert self.recall(module_server, data[1][:2], effort=effort) == 1

    def test_tuning_keeps_the_recall_on_other_queries(self, module_server, data):
        request = pb.TuneRequest(collection="clusters", packed=packed(data[1][200:]), options={"recall": 0.9})
        (segment,) = module_server.stub.Tune(request).segments
        assert segment.points == 30_000
        assert segment.after.recall >= 0.9
        assert segment.before.seconds > 0 and segment.after.seconds > 0
        assert self.recall(module_server, data[1][:200], recall=0.9) >= 0.88
