"""An export carries its collection's settings to the collection that an import creates."""

import json
from pathlib import Path

import pytest

from cli_process import EXAMPLE_POINTS, Cli

RATINGS = b"user,item,rating\nann,Up,5\nann,Alien,1\nbob,Up,4\n"


@pytest.fixture
def cli(server, tmp_path: Path) -> Cli:
    cli = Cli(server.address, tmp_path)
    cli.save("points.npy", EXAMPLE_POINTS)
    (tmp_path / "ratings.csv").write_bytes(RATINGS)
    return cli


def settings_in(export):
    return json.loads(export.splitlines()[0])["settings"]


def test_every_setting_comes_back_with_or_without_points(cli, server):
    for number, flags in enumerate([
        "points.npy --names a,b,c,d --type uint8 --image-shape 2x2 --ignore 25% --p 2 --mask b --delta 0.2",
        "points.npy --costs 0.1,0.7,1,2 --budget 1.5 --weights 1,2,3,0.1 --missing-gap inf",
        "points.npy --profile guaranteed --ignore 1",
        "ratings.csv --ratings --center --weights Up=2,Alien=3,Heat=4",
    ]):
        original, copy, empty = (f"{name}-{number}" for name in ("original", "copy", "empty"))
        cli.run("import", original, *flags.split())
        export = cli.run("export", original).stdout
        cli.run("import", copy, "-", input=export)
        cli.run("import", empty, "-", input=export.splitlines()[0])
        assert server.describe(copy).settings == server.describe(empty).settings == server.describe(original).settings
        assert cli.run("export", copy).stdout == export
        assert server.describe(empty).points == 0


def test_flags_take_the_place_of_settings(cli):
    cli.run("import", "original", "points.npy", *"--names a,b,c,d --costs 1,1,1,2 --weights 1,2,3,4 --p 2".split())
    cli.run("export", "original", "export.jsonl")
    cli.run("import", "copy", "export.jsonl", *"--names e,f,g,h --ignore 2 --weights 4,3,2,1".split())
    settings = settings_in(cli.run("export", "copy").stdout)
    distance = settings["distance"]
    assert settings["coordinate_names"] == list("efgh") and "costs" not in distance
    assert (distance["ignore"], distance["p"], distance["weights"]["values"]) == (2, 2, [4, 3, 2, 1])
    assert b"keeps its settings" in cli.run("import", "copy", "export.jsonl").stderr
    assert b"keeps its settings" not in cli.run("import", "original", "export.jsonl").stderr


def test_exports_may_be_joined_and_serve_as_queries(cli):
    cli.run("import", "original", "points.npy")
    (cli.folder / "twice.jsonl").write_bytes(2 * cli.run("export", "original").stdout)
    assert cli.json("import", "copy", "twice.jsonl")["imported"] == 6
    assert len(cli.json("search", "copy", "twice.jsonl", "--limit", "1")) == 6


def test_wrong_settings_are_refused(cli):
    point = '\n{"vector":[1,2]}'
    for text, cause in {
        '{"settings":{"dimention":2}}' + point: "dimention",
        '{"settings":{"dimension":3}}' + point: "the settings have 3",
        '{"settings":{"coordinate_names":["a"]}}' + point: "name 1 of 2",
        '{"settings":{},"vector":[1,2]}': "nothing else",
    }.items():
        assert cause in cli.refusal("import", "new", "-", input=text.encode())
    assert cli.json("list") == []
    cli.run("import", "original", "points.npy")
    assert "no points" in cli.refusal("search", "original", "-", input=b'{"settings":{"dimension":4}}')
