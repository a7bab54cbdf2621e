"""Ratings through the real binaries: import, recommend, patch, search and export."""

import gzip
from pathlib import Path
from typing import Any

import pytest

from cli_process import Cli
from server_process import ServerProcess

RATINGS = {
    "ann": {"Alien": 5, "Up": 1},
    "bob": {"Alien": 5, "Up": 1, "Heat": 5},
    "cy": {"Alien": 1, "Up": 5, "Cars": 4.5},
}


@pytest.fixture
def cli(server: ServerProcess, tmp_path: Path) -> Cli:
    """With RATINGS in films.csv and in the collection films."""
    rows = [f"{user},{item},{rating}\n" for user, ratings in RATINGS.items() for item, rating in ratings.items()]
    (tmp_path / "films.csv").write_text("user,item,rating\n" + "".join(rows))
    cli = Cli(server.address, tmp_path)
    cli.run("import", "films", "films.csv", "--ratings")
    return cli


def stored(cli: Cli, collection: str = "films") -> dict[str, Any]:
    return {point["id"]: point["vector"] for point in cli.json("scroll", collection)}


def test_describe_counts_the_ratings(cli: Cli) -> None:
    assert stored(cli) == RATINGS
    found = cli.json("describe", "films")
    expected = {"type": "sparse", "points": 3, "ratings": 8, "items": 4, "dimension": 4, "center": False}
    assert {name: found[name] for name in expected} == expected
    assert found["missing_gap"] > 0 and found["ignore"] is None
    assert cli.json("list")[0]["ratings"] == 8

    cli.run("import", "own", "films.csv", "--ratings", "--center", "--ignore", "1", "--missing-gap", "none")
    found = cli.json("describe", "own")
    assert (found["center"], found["ignore"], found["missing_gap"]) == (True, 1, None)


def test_a_second_import_merges(cli: Cli) -> None:
    more = gzip.compress(b"ann::Up::2::978300760\ndee::Up::3::978300761\nann::Up::4::978300762\n")
    result = cli.run("import", "films", "-", "--format", "csv", input=more)
    counts = dict(zip(*(line.split(",") for line in result.stdout.decode().splitlines())))
    assert [counts[name] for name in ("ratings", "users", "repeated", "overwritten")] == ["2", "2", "1", "1"]
    assert stored(cli) == {**RATINGS, "ann": {"Alien": 5, "Up": 4}, "dee": {"Up": 3}}


def test_many_ratings_take_several_calls(cli: Cli) -> None:
    rows = (f"{user}\t{(user + step) % 997}\t{step % 5}\n" for step in range(30) for user in range(12_000))
    (cli.folder / "many.tsv").write_text("".join(rows))
    assert cli.json("import", "many", "many.tsv", "--ratings", "--no-wait")["points"] == 12_000
    assert cli.json("describe", "many")["ratings"] == 360_000
    assert cli.json("get", "many", "11999")[0]["vector"] == {str((11_999 + step) % 997): step % 5 for step in range(30)}


def test_a_bad_rating_stores_nothing(cli: Cli) -> None:
    (cli.folder / "bad.csv").write_text("ann,Heat,2\n" * 5000 + "bob,Heat,five\n")
    for collection in ("films", "new"):
        assert "line 5001" in cli.refusal("import", collection, "bad.csv", "--ratings")
    assert stored(cli) == RATINGS and len(cli.json("list")) == 1


def test_recommend(cli: Cli) -> None:
    header, *rows = cli.csv("recommend", "films", "--id", "ann", "--id", "cy", "--limit", "1")
    assert header == ["user", "rank", "item", "score"]
    assert [row[:3] for row in rows] == [["ann", "1", "Heat"], ["cy", "1", "Heat"]]
    header, *_ = cli.csv("recommend", "films", "--id", "ann", "--details")
    assert header[4:] == ["predicted_rating", "support", "popular"]

    def items(*flags: str) -> list[str]:
        return [entry["item"] for entry in cli.json("recommend", "films", *flags)]

    assert items("--ratings", "Alien=1,Up=5", "--neighbors", "1")[0] == "Cars"
    assert items("--id", "ann", "--exclude", "Heat") == items("--id", "ann", "--allow", "Cars,Up") == ["Cars"]
    assert items("--id", "ann", "--filter", '{"$ids":["cy"]}') == ["Cars"]


def test_a_stranger_gets_popular_items(cli: Cli) -> None:
    first = cli.json("recommend", "films", "--ratings", "Jaws=3")[0]
    assert (first["user"], first["popular"], first["support"]) == (None, True, 3)
    assert b"only popular" in cli.run("recommend", "films", "--ratings", "Jaws=3").stderr


def test_search(cli: Cli) -> None:
    assert cli.json("search", "films", "--id", "ann", "--explain")[0]["id"] == "bob"
    assert cli.json("search", "films", "--ratings", "Cars=4.5,Up=5")[0]["id"] == "cy"


def test_patch(cli: Cli) -> None:
    cli.run("patch", "films", "--id", "ann", "--set", "Heat=3.5", "--clear", "Up")
    assert cli.json("patch", "films", "--id", "dee", "--set", '"Up, Again"=2')["created"] == 1
    assert stored(cli) == {**RATINGS, "ann": {"Alien": 5, "Heat": 3.5}, "dee": {"Up, Again": 2}}

    cli.run("import", "dense", cli.save("dense.npy", [[1.0, 2, 3]]), "--names", "a,b,c")
    cli.run("patch", "dense", "--id", "0", "--set", "b=7", "--clear", "2")
    assert stored(cli, "dense") == {"0": [1, 7, None]}
    assert "sparse collection" in cli.refusal("import", "dense", "films.csv", "--ratings")


def test_an_export_reads_back(cli: Cli) -> None:
    cli.run("patch", "films", "--id", "ann", "--clear", "Alien,Up")
    cli.run("upsert", "films", "--id", "dee", "--ratings", "Up=0.1", "--payload", '{"age":30}')
    exported = cli.run("export", "films").stdout
    assert b'{"id":"dee","vector":{"Up":0.1},"payload":{"age":30}}' in exported
    for _ in range(2):
        cli.run("import", "copy", "-", input=exported)
        assert cli.run("export", "copy").stdout == exported
    assert "--ratings" in cli.refusal("search", "films", "-", input=exported)


def test_refusals(cli: Cli) -> None:
    for command, cause in {
        "import new films.csv --ratings --standardize": "--standardize does not apply",
        "import films films.csv --type uint8": "--type does not apply",
        "import films films.csv --replace": "merged",
        "import films films.csv --center": "no --center",
        "import new films.csv --center": "add --ratings",
        "recommend films": "--id",
        "recommend films --id nobody": "nobody",
        "recommend films --id ann --ratings Up=1": "excludes",
        "recommend films --ratings Up=nan": "a number",
        "recommend films --ratings Up=1,Up=2": "twice",
        "search films --vector 1,2": "sparse",
        "patch films --id ann": "--set or --clear",
    }.items():
        assert cause in cli.refusal(*command.split()), command
