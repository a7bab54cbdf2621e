"""The flags that choose a distance, explain its results and ask for the guarantees."""

import json
import math

import numpy as np
import pytest

from cli_process import Cli
from server_process import ServerProcess

BUDGETED_POINTS = [[1, 4, 0, 3], [3, 2, 4, 2], [4, 6, 3, 4]]
COSTS = [0.5, 0.5, 0.8, 0.3]


@pytest.fixture(scope="module")
def cli(module_server: ServerProcess, tmp_path_factory: pytest.TempPathFactory) -> Cli:
    cli = Cli(module_server.address, tmp_path_factory.mktemp("files"))
    cli.run("import", "budgeted", cli.save("budgeted.npy", BUDGETED_POINTS), "--names", "a,b,c,d")
    cli.run("import", "holed", cli.save("holed.npy", [[1, 2, 4, math.nan]]), "--names", "a,b,c,d")
    return cli


def distances(cli: Cli, *search: str) -> dict[str, float]:
    return {result["id"]: result["distance"] for result in cli.json("search", *search)}


@pytest.mark.parametrize("costs", ["0.5,0.5,0.8,0.3", "d=0.3, a=.5,1=0.5,c=0.8", "costs.npy", "row.csv", "named.csv"])
def test_the_budgeted_example(cli: Cli, costs: str) -> None:
    cli.save("costs.npy", np.array([COSTS]).T)
    (cli.folder / "row.csv").write_bytes(b"\xef\xbb\xbfd;b;c;a\r\n0.3;0.5;0.8;0.5\r\n")
    (cli.folder / "named.csv").write_text("name,cost\nd,0.3\nc,0.8\nb,0.5\na,0.5\n")
    result = cli.run("search", "budgeted", "--vector", "1,2,5,5", "--costs", costs, "--format", "csv")
    assert result.stdout == b"query,rank,id,distance\n0,1,1,1\n0,2,2,3\n0,3,0,4\n"
    assert result.stderr.endswith(b"1 query, exact, with budget 1.\n")
    assert (b"as a heading" in result.stderr) == costs.endswith(".csv")


@pytest.mark.parametrize("flags, expected", [
    ("--vector 0,0,0,0", 7 * 4 / 3),
    ("--vector 0,0,0,0 --missing-gap 10", 17),
    ("--vector 0,0,0,0 --missing-gap inf", None),
    ("--vector 0,0,0,0 --missing-gap inf --ignore 1", 7),
    ("--vector 0,0,0,0 --min-overlap 0.8", None),
    ("--vector 0,0,0,0 --mask d,1", 5),
    ("--vector 0,0,0,0 --mask d --p 3", 73 ** (1 / 3)),
    ("--vector 0,0,0,0 --weights 10,1,0.5,0", 14),
    ("--vector 0,0,0,0 --weights a=10,d=0", 16),
    ("--vector 0,0,0,0 --mask d --costs 1,1,1,1 --budget 2", 1),
    ("--vector ,nan,0,", 16),
    ("--vector -inf,0,0,0 --mask d --ignore 1", 6),
])
def test_each_distance_flag(cli: Cli, flags: str, expected: float | None) -> None:
    assert distances(cli, "holed", *flags.split()) == ({} if expected is None else {"0": pytest.approx(expected)})


def test_a_header_counts_only_if_it_has_the_collections_names(cli: Cli) -> None:
    (cli.folder / "header.csv").write_text("d,c,b,a\n1,2,3,4\n")
    cli.run("import", "nameless", "budgeted.npy", "--weights", "header.csv")
    cli.run("import", "reversed", "budgeted.npy", "--weights", "header.csv", "--names", "a,b,c,d")
    assert cli.json("describe", "nameless")["weights"] == [1, 2, 3, 4]
    assert cli.json("describe", "reversed")["weights"] == {"a": 4, "b": 3, "c": 2, "d": 1}


def test_explain_in_each_format(cli: Cli) -> None:
    search = ["search", "budgeted", "--vector", "inf,2,5,nan", "--ignore", "2", "--limit", "1", "--explain"]
    assert cli.run(*search).stdout.decode().splitlines() == [
        "query  rank  id  distance  overlap  dropped",
        "    0     1  1          0        3  a=inf,c=1"]
    assert cli.csv(*search) == [["query", "rank", "id", "distance", "overlap", "within_factor", "dropped"],
                                ["0", "1", "1", "0", "3", "", "a=inf,c=1"]]
    (result,) = json.loads(cli.run(*search, "--format", "json").stdout, parse_constant=pytest.fail)
    assert result["dropped"] == [{"coordinate": 0, "name": "a", "gap": "Infinity"},
                                 {"coordinate": 2, "name": "c", "gap": 1}]


def test_any_name_survives_each_format(cli: Cli) -> None:
    (cli.folder / "names.txt").write_text('=1+1\n"x, y"\n\x1b[2J\nnaïve 日本\n')
    cli.run("import", "odd", cli.save("one.npy", [4, 3, 2, 1]), "--names", "names.txt", "--ignore", "3")
    assert cli.json("describe", "odd")["names"] == ["=1+1", "x, y", "\x1b[2J", "naïve 日本"]
    search = ["search", "odd", "--vector", "0,0,0,0", "--explain"]
    assert cli.csv(*search)[1][-1] == "'=1+1=4,\"x, y\"=3,\x1b[2J=2"
    assert b"\x1b" not in cli.run(*search).stdout + cli.run("describe", "odd").stdout
    assert distances(cli, "odd", "--vector", "0,0,0,0", "--ignore", "0", "--weights", '=1+1=2,"x, y"=0') == {"0": 11}


def test_radius_may_leave_nothing(cli: Cli) -> None:
    queries = ["budgeted", cli.save("near-and-far.npy", [[1, 4, 0, 4], [90, 90, 90, 90]])]
    result = cli.run("search", *queries, "--radius", "1", "--format", "csv")
    assert result.stdout == b"query,rank,id,distance\n0,1,0,1\n"
    assert b"Nothing matches 1 query within --radius 1." in result.stderr
    assert cli.json("evaluate", *queries, "--radius", "1")["recall"] == 1
    assert cli.json("evaluate", *queries, "--radius", "0.5")["recall"] is None


def test_settings_are_described_and_must_agree(cli: Cli) -> None:
    flags = ("--costs 0.5,0.5,0.8,0.3 --budget 0.9 --weights b=2 --mask d,c --missing-gap inf --min-overlap 0.25 "
             "--names a,b,c,d").split()
    cli.run("import", "set", "budgeted.npy", *flags)
    expected = {"ignore": None, "costs": COSTS, "budget": 0.9, "weights": {"b": 2}, "mask": ["d", "c"],
                "missing_gap": "Infinity", "min_overlap": 0.25, "profile": "fast", "guarantee_points": None}
    described = cli.json("describe", "set")
    assert {field: described[field] for field in expected} == expected
    again = ["import", "set", "budgeted.npy", "--first-id", "3"]
    for other in ["--costs 1,1,1,1", "--ignore 0", "--budget 1", "--weights b=3", "--mask d", "--missing-gap none",
                  "--min-overlap 0.5", "--names a,b,d,c", "--profile guaranteed", "--epsilon 1", "--standardize"]:
        assert f"{other} contradicts" in cli.refusal(*again, *other.split())
    assert cli.json(*again, *flags, "--profile", "fast")["points"] == 6


def test_standardize_weighs_columns_by_their_spread(cli: Cli) -> None:
    rows = np.random.default_rng(1).normal(size=(1500, 3)) * [1, 1000, 0]
    rows[:30, 0] = [1e30, math.inf, math.nan] * 10
    notes = cli.run("import", "units", cli.save("units.npy", rows), "--standardize").stderr
    assert b"Standardized" in notes and b"1 column does not vary" in notes
    weights = cli.json("describe", "units")["weights"]
    assert weights == pytest.approx([1.48, 0.00148, 1], rel=0.1)

    cli.run("import", "units", cli.save("more.npy", rows[-9:]), "--standardize", "--id-prefix", "more-")
    assert cli.json("describe", "units")["weights"] == weights
    piped = (cli.folder / "more.npy").read_bytes()
    assert "cannot be a pipe" in cli.refusal("import", "piped", "/dev/stdin", "--standardize", input=piped)


def test_a_guaranteed_collection(cli: Cli) -> None:
    points = np.random.default_rng(2).random((2000, 24))
    notes = cli.run("import", "proven", cli.save("proven.npy", points), "--profile", "guaranteed", "--ignore", "1",
                    "--delta", "0.15").stderr.decode()
    described = cli.json("describe", "proven")
    assert described["embeddings"] == described["guarantee_embeddings"] > 12 * 2000 ** 0.15 - 1
    assert (described["profile"], described["guarantee_distance_factor"]) == ("guaranteed", pytest.approx(8))
    assert f"{described['embeddings']} embeddings and about {described['guarantee_memory_bytes'] / 2**20:.1f}" in notes

    points[:, 5] = 1000
    search = ["search", "proven", cli.save("damaged.npy", points[:20]), "--limit", "1"]
    assert [result["id"] for result in cli.json(*search)] == [str(row) for row in range(20)]
    ignore = math.ceil(described["guarantee_budgets"])
    assert f"with ignore {ignore}." in cli.run(*search, "--bicriteria").stderr.decode()


def test_a_guaranteed_collection_that_cannot_fit_is_not_created(cli: Cli) -> None:
    flags = ["--profile", "guaranteed", "--delta", "0.9", "--epsilon", "0.01"]
    cli.save("tall.npy", np.zeros((100_000, 8), np.uint8))
    assert "embeddings for 100000 points" in cli.refusal("import", "vast", "tall.npy", *flags, status=1)
    assert "no collection" in cli.refusal("describe", "vast")
