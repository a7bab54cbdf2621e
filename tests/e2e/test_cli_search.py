"""robustnn search, tune and evaluate, on a collection large enough to be indexed."""

import numpy as np
import pytest

from cli_process import EXAMPLE_POINTS, EXAMPLE_QUERY, Cli
from server_process import ServerProcess
from stubs import pb

POINTS = np.random.default_rng(1).integers(0, 256, (4000, 24), dtype=np.uint8)
# More than one of the batches that search sends.
QUERIES = np.random.default_rng(2).integers(0, 256, (1100, 24), dtype=np.uint8)


@pytest.fixture(scope="module")
def cli(module_server: ServerProcess, tmp_path_factory: pytest.TempPathFactory) -> Cli:
    cli = Cli(module_server.address, tmp_path_factory.mktemp("files"))
    cli.save("queries.npy", QUERIES)
    cli.run("import", "random", cli.save("points.npy", POINTS), "--ignore", "3")
    cli.run("import", "example", cli.save("example.npy", EXAMPLE_POINTS))
    return cli


def test_the_worked_example(cli: Cli) -> None:
    result = cli.run("search", "example", "--vector", EXAMPLE_QUERY, "--ignore", "2", "--format", "csv")
    assert result.stdout == b"query,rank,id,distance\n0,1,1,0\n0,2,0,1\n0,3,2,2\n"
    assert result.stderr == b"1 query, exact, with ignore 2.\n"


def test_json_says_how_each_result_was_found(cli: Cli) -> None:
    found = cli.json("search", "example", "--vector", "-1,2,1,2", "--ignore", "25%", "--limit", "1")
    assert found == [{"query": 0, "rank": 1, "id": "1", "distance": 0, "exact": True, "ignore": 1, "budget": None,
                      "overlap": 4, "within_factor": None}]


def test_import_returns_once_indexed(cli: Cli) -> None:
    found = cli.json("describe", "random")
    assert (found["points"], found["indexed_points"], found["dimension"], found["embeddings"]) == (4000, 4000, 24, 4)
    assert (found["indexing"], found["ignore"], found["p"]) == (False, 3, 1)


def test_exact_search_matches_numpy_across_batches(cli: Cli) -> None:
    found = np.array(cli.csv("search", "random", "queries.npy", "--exact", "--limit", "2", "--p", "2")[1:], float)
    assert found[:, :2].tolist() == [[query, rank] for query in range(len(QUERIES)) for rank in (1, 2)]
    for query in (0, 999, 1000, 1099):
        gaps = np.sort(np.abs(POINTS - QUERIES[query].astype(float)))
        distances = np.linalg.norm(gaps[:, :-3], axis=1)
        _, _, ids, reported = found[2 * query:2 * query + 2].T
        assert reported == pytest.approx(np.sort(distances)[:2])
        assert reported == pytest.approx(distances[ids.astype(int)])


@pytest.mark.parametrize("rows, numbers", [("7", [7]), ("7:9", [7, 8]), ("3998:", [3998, 3999]), ("3999:5000", [3999])])
def test_rows_keep_their_numbers(cli: Cli, rows: str, numbers: list[int]) -> None:
    found = cli.json("search", "random", "points.npy", "--rows", rows, "--limit", "1", "--exact")
    assert [(result["query"], result["id"]) for result in found] == [(row, str(row)) for row in numbers]


def test_any_id_survives_each_format(cli: Cli, module_server: ServerProcess) -> None:
    ids = ['a,"b"', "line\r\nbreak", "\x1b[2J", "naïve 日本", "-5", "=1+1"]
    module_server.stub.CreateCollection(pb.CreateCollectionRequest(collection="ids", settings={"dimension": 1}))
    points = [{"id": text, "vector": {"values": [i]}} for i, text in enumerate(ids)]
    module_server.stub.Upsert(pb.UpsertRequest(collection="ids", points=points))
    search = ["search", "ids", "--vector", "0"]
    assert [result["id"] for result in cli.json(*search)] == ids
    assert [row[2] for row in cli.csv(*search)[1:]] == [*ids[:-1], "'=1+1"]
    table = cli.run(*search).stdout.decode().splitlines()
    assert len(table) == len(ids) + 1 and all(line.isprintable() for line in table)


def test_evaluate_reports_the_recall_that_search_has(cli: Cli) -> None:
    queries = ["random", "queries.npy", "--rows", "0:100"]
    effort = ["--embeddings", "1", "--embedding-width", "10", "--walk-width", "0"]
    last = {result["query"]: result["distance"] for result in cli.json("search", *queries, "--exact")}
    found = cli.json("search", *queries, *effort)
    assert not any(result["exact"] for result in found)
    expected = sum(result["distance"] <= last[result["query"]] for result in found) / 1000

    report = cli.json("evaluate", *queries, *effort)
    assert report["recall"] == report["batch_recall"] == expected < 1
    assert 0 < report["latency_p50_ms"] <= report["latency_p95_ms"] <= report["latency_p99_ms"]
    assert report["batch_queries_per_second"] > 0 and report["exact_queries_per_second"] > 0


def test_evaluate_samples_a_long_file(cli: Cli) -> None:
    report = cli.json("evaluate", "random", "queries.npy", "--sample", "20", "--exact", "--limit", "3")
    assert (report["queries"], report["limit"], report["ignore"], report["recall"]) == (20, 3, 3, 1)


def test_tune_prints_the_plan_before_and_after(cli: Cli) -> None:
    before, after = cli.json("tune", "random", "queries.npy", "--rows", "0:200", "--limit", "5", "--recall", "0.8")
    assert (before["plan"], after["plan"], after["points"]) == ("before", "after", 4000)
    assert after["recall"] >= 0.8 and after["cpu_ms"] > 0


@pytest.mark.parametrize("shape, sent", [((10_001, 4), 10_000), ((300, 65_536), 255)])
def test_tune_sends_no_more_than_the_server_takes(cli: Cli, shape: tuple[int, int], sent: int) -> None:
    collection = f"tuned-{sent}"
    cli.run("import", collection, cli.save("one.npy", np.zeros(shape[1])))
    # Booleans are small on disk and travel as floats.
    notes = cli.run("tune", collection, cli.save("many.npy", np.zeros(shape, bool))).stderr.decode()
    assert f"Using {sent} of the {shape[0]} queries" in notes and "no index yet" in notes
