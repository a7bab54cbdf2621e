"""Two shards of two replicas on a real PostgreSQL answer as one node does."""

import itertools
import signal

import numpy as np
import pytest
from google.protobuf.json_format import MessageToDict

import robustnn
from calls import assert_refused, create, fields, load, packed, pages, rpc, sparse_vectors, value
from certificates import issue
from cli_process import Cli
from cluster_process import LATEST, Cluster
from postgres_process import PostgresProcess
from server_process import wait_until
from stubs import pb

RNG = np.random.default_rng(0)
# So few values that most distances tie.
TIED = RNG.integers(0, 3, (600, 6)).astype(np.float32)
TIED[RNG.random(TIED.shape) < 0.05] = np.nan
PAYLOADS = [{"group": row % 7, "tags": ["even" if row % 2 == 0 else "odd"]} for row in range(len(TIED))]
QUERIES = RNG.integers(0, 3, (12, 6)).astype(np.float32)
SOME = {"range": {"field": "group", "lt": value(2)}}
USERS, ITEMS, RATINGS_EACH = 300, 60, 12
RATED = np.array([RNG.choice(ITEMS, RATINGS_EACH, replace=False) for _ in range(USERS)])
RATINGS = sparse_vectors(range(ITEMS), np.full(USERS, RATINGS_EACH), RATED, RNG.integers(1, 6, RATED.shape))
VISITOR = {"1": 5, "2": 1, "3": 4, "10": 2, "20": 3}


def load_tied(server, name):
    load(server, name, TIED, PAYLOADS, distance={"ignore": 1}, coordinate_names=list("abcdef"))


def load_ratings(server, name, **settings):
    create(server, name, element_type=pb.ELEMENT_TYPE_SPARSE, **settings)
    points = {"ids": map(str, range(USERS)), "vectors": {"sparse": RATINGS},
              "payloads": [{"fields": fields(payload)} for payload in PAYLOADS[:USERS]]}
    rpc(server, "Upsert", collection=name, packed=points)


@pytest.fixture(scope="module")
def postgres():
    with PostgresProcess() as postgres:
        yield postgres


@pytest.fixture(scope="module")
def cluster(postgres, module_server, tmp_path_factory):
    """It has the collections of `module_server`, each written through another node."""
    with Cluster(tmp_path_factory.mktemp("cluster"), postgres.new_database(), 2, 2) as cluster:
        for servers in ([module_server] * 3, cluster.nodes):
            load_tied(servers[0], "tied")
            load_ratings(servers[1], "films")
            load_ratings(servers[2], "centered", center=True)
        yield cluster


def content(reply):
    reply.ClearField("state")
    return MessageToDict(reply)


def nearly(plain):
    """Sums may be taken in another order."""
    if isinstance(plain, dict):
        return {key: nearly(entry) for key, entry in plain.items()}
    if isinstance(plain, list):
        return list(map(nearly, plain))
    return pytest.approx(plain, rel=1e-6, abs=1e-9) if isinstance(plain, float) else plain


def assert_same(single, cluster, method, **request):
    expected = rpc(single, method, **request)
    assert not expected.HasField("state")
    for node in cluster.nodes:
        reply = rpc(node, method, consistency=LATEST, **request)
        assert reply.state.position > 0 and not reply.state.stale and not reply.state.missing_shards
        assert content(reply) == nearly(content(expected)), (node.address, method, request)


def assert_same_pages(single, cluster, name, **request):
    expected = list(map(content, pages(single, name, **request)))
    for node in cluster.nodes:
        assert list(map(content, pages(node, name, consistency=LATEST, **request))) == expected, request


@pytest.mark.parametrize("options", [
    {},
    {"limit": 70, "explain": True, "with_payload": True},
    {"limit": 1000},
    {"filter": SOME, "limit": 30},
    {"radius": 1, "limit": 200},
    {"distance": {"p": 2, "ignore": 2, "mask": ["c"], "missing_gap": 1}},
    {"distance": {"costs": {"values": [1, 0.5, 0.5, 2, 0.3, 1]}}, "explain": True},
])
def test_exact_search_is_the_same(module_server, cluster, options):
    search = {"collection": "tied", "options": options | {"exact": True}}
    assert_same(module_server, cluster, "Search", query={"values": QUERIES[0]}, **search)
    assert_same(module_server, cluster, "Search", id="5", **search)
    assert_same(module_server, cluster, "SearchBatch", packed=packed(QUERIES[:4]), **search)
    assert_same(module_server, cluster, "SearchBatch", ids=["1", "2", "3", "4", "1"], **search)


def test_reads_are_the_same(module_server, cluster):
    for matching in (None, SOME, {"ids": {"ids": ["7", "absent"]}}):
        assert_same(module_server, cluster, "Count", collection="tied", filter=matching)
    for name, options in itertools.product(["tied", "films"], [{}, {"omit_vectors": True}]):
        assert_same(module_server, cluster, "Get", collection=name, ids=["9", "absent", "1", "200", "9", "2", "3"],
                    options=options)
        assert_same_pages(module_server, cluster, name, limit=170, options=options)
    assert_same(module_server, cluster, "Get", collection="tied", ids=list("98765"), options={"packed": True})
    assert_same_pages(module_server, cluster, "tied", limit=50, filter=SOME, options={"packed": True})


def test_descriptions_count_every_shard(module_server, cluster):
    for node, name in itertools.product(cluster.nodes, ["tied", "films"]):
        ours = rpc(node, "DescribeCollection", collection=name, consistency=LATEST).collection
        single = module_server.describe(name)
        assert (ours.settings, ours.points, ours.ratings) == (single.settings, single.points, single.ratings)
    held = [rpc(node, "DescribeServer") for node in cluster.nodes]
    assert [(each.shard, each.shards) for each in held] == [(0, 2), (0, 2), (1, 2), (1, 2)]


def test_refusals_are_the_same(cluster):
    for node in cluster.nodes:
        def refused(code, phrase, **request):
            assert_refused(lambda: rpc(node, "Search", consistency=LATEST, **request), code, phrase)

        refused("NOT_FOUND", "absent", collection="absent", id="1")
        refused("NOT_FOUND", "absent", collection="tied", id="absent")
        refused("INVALID_ARGUMENT", "6", collection="tied", query={"values": [1, 2]})


@pytest.mark.parametrize("name", ["films", "centered"])
def test_sparse_search_is_the_same(module_server, cluster, name):
    for options in ({"limit": 25, "explain": True, "with_payload": True}, {"filter": SOME}):
        search = {"collection": name, "options": options}
        assert_same(module_server, cluster, "Search", query={"named": VISITOR}, **search)
        assert_same(module_server, cluster, "SearchBatch", ids=list("012345"), **search)


@pytest.mark.parametrize("name", ["films", "centered"])
def test_recommendations_are_the_same(module_server, cluster, name):
    for options in ({}, {"neighbors": 2, "limit": 40}, {"filter": SOME, "exclude": ["4"], "neighbors": 10}):
        recommend = {"collection": name, "options": options}
        assert_same(module_server, cluster, "Recommend", id="7", **recommend)
        assert_same(module_server, cluster, "Recommend", ratings=VISITOR, **recommend)
        assert_same(module_server, cluster, "Recommend", **recommend)
        assert_same(module_server, cluster, "RecommendBatch", ids=list("012345"), **recommend)


def test_writes_through_any_node_do_the_same(module_server, cluster):
    for server in (module_server, cluster.nodes[3]):
        load_tied(server, "changed")
        load_ratings(server, "rerated")
    for turn, node in enumerate(cluster.nodes):
        ids = [str(row) for row in range(100 * turn, 100 * turn + 8)]
        for name, method, request in [
            ("changed", "Upsert", {"packed": {"ids": [*ids, f"new-{turn}"], "vectors": packed(QUERIES[:9])}}),
            ("changed", "Patch", {"patches": [{"id": id, "set": {"a": 9}, "clear": ["b"]} for id in ids]}),
            ("rerated", "Patch", {"patches": [{"id": id, "set": VISITOR, "clear": ["5"]} for id in ids]}),
            ("changed", "Delete", {"ids": [*ids[:5], "absent"]}),
            ("changed", "Delete", {"filter": {"equals": {"field": "group", "value": value(6 - turn)}}}),
        ]:
            expected = content(rpc(module_server, method, collection=name, **request))
            assert content(rpc(node, method, collection=name, **request)) == expected, (turn, method)
    for name in ("changed", "rerated"):
        assert_same_pages(module_server, cluster, name, limit=1000)


def test_indexed_recall(cluster):
    rng = np.random.default_rng(1)
    rows = (rng.standard_normal((5100, 5)) @ rng.standard_normal((5, 16))).astype(np.float32)
    queries = rows[5000:]
    queries[np.arange(100), rng.integers(16, size=100)] = 50
    load(cluster.nodes[0], "indexed", rows[:5000], distance={"ignore": 1})
    cluster.wait_until_indexed("indexed")
    assert cluster.nodes[0].describe("indexed").indexed_points == 5000
    search = {"collection": "indexed", "packed": packed(queries), "consistency": LATEST}
    truth = rpc(cluster.nodes[0], "SearchBatch", options={"exact": True}, **search)
    farthest = np.reshape(truth.distances, (100, 10))[:, -1:]
    # At this size the default plan may well be the scan, which a given effort rules out.
    for node, options in itertools.product(cluster.nodes, [{}, {"effort": {}}]):
        found = rpc(node, "SearchBatch", options=options, **search)
        assert np.mean(np.reshape(found.distances, (100, 10)) <= farthest) >= 0.95
        assert not options or not any(found.exact)


def test_the_python_client_reads_its_writes_from_every_node(cluster):
    with robustnn.Client(cluster.address) as client, robustnn.Client(cluster.nodes[3].address) as other:
        client.create_collection("python", 1)
        for turn in range(40):
            before = client.position
            client.upsert("python", [[turn]], ids=[turn % 5])
            assert client.position > before > 0
            found = client.search("python", [turn], limit=1)
            assert (found.distances[0], found.stale, found.missing_shards) == (0, False, [])
            other.position = client.position
            assert other.get("python", [turn % 5]).vectors[0, 0] == turn
    with robustnn.Client(cluster.address, read_your_writes=False) as forgetful:
        forgetful.drop_collection("python")
        assert forgetful.position == 0


def test_the_python_client_spreads_its_calls_over_every_node(cluster):
    def upserts():
        series = 'robustnn_requests_total{code="OK",method="Upsert"}'
        return np.array([node.metrics().get(series, 0) for node in cluster.nodes])

    def reached_every_node():
        client.upsert("spread", [[0]], ids=[0])
        return all(upserts() > before)

    before = upserts()
    with robustnn.Client(cluster.address) as client:
        client.create_collection("spread", 1)
        wait_until(reached_every_node, "an upsert through each node")
        client.drop_collection("spread")


def test_each_run_of_the_cli_reads_the_writes_of_the_last(cluster, tmp_path):
    clis = [Cli(node.address, tmp_path) for node in cluster.nodes]
    balanced = Cli(cluster.address, tmp_path)
    assert balanced.json("import", "cli", balanced.save("rows.npy", TIED))["points"] == len(TIED)
    for turn, cli in enumerate(clis):
        cli.run("upsert", "cli", "--id", "mine", "--vector", ",".join(6 * str(turn)))
        assert clis[turn - 1].json("get", "cli", "mine")[0]["vector"] == 6 * [turn]


def test_a_collection_moves_in_by_export_and_import(module_server, cluster, tmp_path):
    single, balanced = Cli(module_server.address, tmp_path), Cli(cluster.address, tmp_path)
    for name in ("tied", "centered"):
        export = single.run("export", name).stdout
        balanced.run("import", f"moved-{name}", "-", input=export)
        assert balanced.run("export", f"moved-{name}").stdout == export
    search = ["--id", "3", "--explain"]
    assert balanced.json("search", "moved-tied", *search) == single.json("search", "tied", *search)


def test_a_missing_shard_is_an_error_or_marked(cluster, tmp_path):
    node, cli = cluster.nodes[0], Cli(cluster.nodes[0].address, tmp_path)
    for replica in cluster.shards[1]:
        replica.stop(signal.SIGKILL)
    try:
        for method, request in {"Search": {"query": {"values": QUERIES[0]}}, "Count": {}, "Scroll": {}}.items():
            assert_refused(lambda: rpc(node, method, collection="tied", **request), "UNAVAILABLE", "shard 1")
        partial = {"allow_partial": True}
        assert_refused(lambda: rpc(node, "Delete", collection="tied", filter={"any": {}}, consistency=partial),
                       "UNAVAILABLE", "shard 1")
        with robustnn.Client(node.address, allow_partial=True, retry_for=0) as client:
            count, points = client.count("tied"), client.scroll("tied", limit=None)
            found = client.search_batch("tied", QUERIES, missing_gap=1, limit=1000)
            assert 0.4 * len(TIED) < count == len(points) == len(found[0]) < 0.6 * len(TIED)
            for answer in (count, points, found, found[0], client.describe_collection("tied"),
                           client.recommend("films", ratings=VISITOR)):
                assert (answer.missing_shards, answer.stale) == ([1], False)
            with pytest.raises(robustnn.UnavailableError):
                client.load("tied", TIED, first_id=len(TIED))
        assert "shard 1" in cli.refusal("count", "tied", "--retry-for", "0", status=1)
        assert b"lacks the points of shard 1" in cli.run("count", "tied", "--allow-partial").stderr
        assert "every shard" in cli.refusal("export", "tied", "--allow-partial")
        cli.refusal("export", "tied", "part.jsonl", "--retry-for", "0", status=1)
        assert not list(tmp_path.iterdir())
    finally:
        for replica in cluster.shards[1]:
            replica.start()
    with robustnn.Client(node.address, allow_partial=True) as client:
        wait_until(lambda: client.count("tied") == len(TIED), "the shard to answer again")


def test_nodes_that_disagree_on_the_shards_refuse_to_mix(cluster, start_server):
    peers = [shard[0].address for shard in cluster.shards]
    odd = start_server("--store", cluster.url, "--shard", "2/3", "--shard-addresses", ",".join([*peers, peers[0]]))
    assert_refused(lambda: rpc(odd, "Count", collection="tied"), "FAILED_PRECONDITION", "shard")


def test_nodes_ask_each_other_over_tls_with_the_key(postgres, tmp_path):
    authority = issue(tmp_path, "authority")
    identity = issue(tmp_path, "node", authority)
    flags = ["--tls-cert", identity.certificate, "--tls-key", identity.key, "--tls-client-ca", authority.certificate,
             "--peer-ca", authority.certificate, "--peer-name", "localhost"]
    tls = robustnn.Tls(authority.certificate, identity.certificate, identity.key, "localhost")
    keys = {"ROBUSTNN_API_KEY": "secret-writer", "ROBUSTNN_READ_KEY": "secret-reader"}
    with (Cluster(tmp_path, postgres.new_database(), 2, 1, *map(str, flags), environment=keys) as cluster,
          robustnn.Client(cluster.address, tls=tls, api_key="secret-writer") as writer,
          robustnn.Client(cluster.address, tls=tls, api_key="secret-reader") as reader,
          robustnn.Client(cluster.address, tls=tls, api_key="") as stranger):
        writer.load("tied", TIED, payload=PAYLOADS)
        deleted = writer.delete("tied", filter={"tags": "odd"})
        reader.position = writer.position
        assert [reader.count("tied") for _ in cluster.nodes] == [deleted, deleted] == [300, 300]
        with pytest.raises(robustnn.PermissionDeniedError):
            reader.clear("tied")
        with pytest.raises(robustnn.AuthenticationError):
            stranger.count("tied")
        assert not any("secret" in node.log() for node in cluster.nodes)
