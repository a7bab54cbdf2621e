"""The verbs that write, read and export points, and their filters."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from cli_process import Cli
from server_process import ServerProcess

SONGS = [
    {"id": "a", "vector": [0, 0], "payload": {"genre": "rock", "year": 1985, "tags": ["live", "long"]}},
    {"id": "b", "vector": [1, 0], "payload": {"genre": "rock", "year": 1991.0}},
    {"id": "c", "vector": [3, 0], "payload": {"genre": "pop", "year": 2004, "tags": ["live"], "hit": True}},
    {"id": "d", "vector": [7, 0], "payload": {}},
]


@pytest.fixture(scope="module")
def cli(module_server: ServerProcess, tmp_path_factory: pytest.TempPathFactory) -> Cli:
    cli = Cli(module_server.address, tmp_path_factory.mktemp("files"))
    (cli.folder / "songs.jsonl").write_text("".join(json.dumps(song) + "\n" for song in SONGS))
    cli.run("import", "songs", "songs.jsonl")
    return cli


def ids(points: Any) -> str:
    return "".join(point["id"] for point in points)


@pytest.mark.parametrize("text, matches", [
    ('{"genre":"rock"}', "ab"),
    ('{"genre":["pop","jazz"]}', "c"),
    ('{"year":1991}', "b"),
    ('{"year":{"gte":1991,"lt":2004}}', "b"),
    ('{"tags":"live","$not":{"hit":true}}', "a"),
    ('{"genre":{"$ne":"rock"}}', "cd"),
    ('{"$or":[{"genre":{"exists":false}},{"$ids":["a"]}]}', "ad"),
    ('{"genre":[]}', ""),
])
def test_every_verb_reads_a_filter_alike(cli: Cli, text: str, matches: str) -> None:
    assert cli.json("count", "songs", "--filter", text) == {"count": len(matches)}
    assert ids(cli.json("scroll", "songs", "--filter", text)) == matches
    assert ids(cli.json("search", "songs", "--vector", "0,0", "--filter", text)) == matches
    exported = cli.run("export", "songs", "--no-settings", "--filter", text).stdout
    assert ids(map(json.loads, exported.splitlines())) == matches


def test_get_and_scroll(cli: Cli) -> None:
    assert cli.json("get", "songs", "c", "a") == [SONGS[2], SONGS[0]]
    partly = cli.run("get", "songs", "d", "absent", "--no-vectors", "--format", "csv", status=2)
    assert partly.stdout == b"id,payload\nd,{}\n" and b"this id: absent" in partly.stderr
    assert b"--after b" in cli.run("scroll", "songs", "--limit", "2").stderr
    assert cli.json("scroll", "songs", "--after", "b") == SONGS[2:]


def test_a_search_by_id_leaves_that_point_out(cli: Cli) -> None:
    found = cli.json("search", "songs", "--id", "a", "--id", "d", "--limit", "1", "--with-payload")
    assert [(each["query"], each["id"], each["distance"], each["payload"]) for each in found] == [
        (0, "b", 1, SONGS[1]["payload"]), (1, "c", 4, SONGS[2]["payload"])]


def test_upsert_replaces_the_whole_point(cli: Cli) -> None:
    cli.run("import", "upserted", "songs.jsonl")
    upsert = ["upsert", "upserted", "--vector", "-0.1,nan", "--payload", '{"new":"\\u009b2J"}', "--id"]
    assert [cli.json(*upsert, id)["replaced"] for id in "az"] == [1, 0]
    assert cli.json("get", "upserted", "a") == [{"id": "a", "vector": [-0.1, None], "payload": {"new": "\x9b2J"}}]
    assert cli.run("get", "upserted", "a").stdout.split()[-1] == b'{"new":"\\u009b2J"}'


def test_delete_takes_ids_as_typed(cli: Cli) -> None:
    cli.run("import", "typed", "songs.jsonl")
    odd = ["[a,b]", "list", "-x", "c,d"]
    for id in odd:
        cli.run("upsert", "typed", f"--id={id}", "--vector", "0,0")
    assert cli.run("delete", "typed", "--format", "csv", "absent", "--", *odd).stdout == b"deleted\n4\n"
    assert ids(cli.json("scroll", "typed")) == "abcd"


def test_no_slip_deletes_everything(cli: Cli) -> None:
    cli.run("import", "kept", "songs.jsonl")
    for slip in ([], [""], ["--filter"], ["--filter", ""], ["--filter", "{}"], ["--all", "--filter", ""],
                 ["--filter", '{"$not":{"genr":"rock"}}'], ["a", "--all"], ["a", "--filtre", "b"]):
        assert cli.refusal("delete", "kept", *slip)
    assert cli.json("delete", "kept", "--filter", '{"genre":"rock"}', "--all") == {"deleted": 2}
    assert cli.json("delete", "kept", "--filter", '{"hit":true}') == {"deleted": 1}
    assert cli.json("delete", "kept", "--all") == {"deleted": 1}


def test_import_reads_back_what_export_wrote(cli: Cli) -> None:
    # Arbitrary bit patterns, in more than one page.
    vectors = np.random.default_rng(1).integers(0, 2**32, (1100, 1000), np.uint32).view(np.float32)
    vectors[0, :4] = [np.nan, np.inf, -np.inf, -0.0]
    cli.run("import", "first", cli.save("bits.npy", vectors))
    payload = '{"a":1,"b":1.0,"c":["é\\n",false]}'
    cli.run("upsert", "first", "--id", 'z "é"', "--vector", ",".join(["1"] * 1000), "--payload", payload)
    assert cli.json("export", "first", "first.jsonl")["exported"] == 1101
    text = (cli.folder / "first.jsonl").read_bytes()
    _settings, *numbered, last = text.decode().splitlines()
    assert last.endswith(f'"payload":{payload}}}')
    read = np.array([point["vector"] for point in sorted(map(json.loads, numbered), key=lambda p: int(p["id"]))], "f4")
    assert np.array_equal(read, vectors, equal_nan=True)
    cli.run("import", "second", "/dev/stdin", input=text)
    assert cli.run("export", "second").stdout == text
    assert len(cli.json("scroll", "second", "--limit", "1090")) == 1090


def test_bytes_are_exported_as_numbers(cli: Cli) -> None:
    cli.run("import", "bytes", cli.save("bytes.npy", np.array([0, 255], np.uint8)))
    assert cli.run("export", "bytes", "--no-settings").stdout == b'{"id":"0","vector":[0,255]}\n'


def test_an_export_harms_no_file(cli: Cli, tmp_path: Path) -> None:
    file = tmp_path / "precious"
    file.write_text("precious")
    assert "--replace" in cli.refusal("export", "songs", str(file))
    cli.refusal("export", "absent", str(file), "--replace")
    assert file.read_text() == "precious" and os.listdir(tmp_path) == ["precious"]
    cli.run("export", "songs", str(file), "--replace")
    assert ids(map(json.loads, file.read_text().splitlines()[1:])) == "abcd"
    with open("/dev/full", "wb") as full:
        assert "No space left" in cli.refusal("export", "songs", status=1, stdout=full)


def test_queries_may_be_json_lines_in_a_pipe(cli: Cli) -> None:
    search = ["search", "songs", "/dev/stdin", "--limit", "1", "--format", "json", "--rows"]
    piped = (cli.folder / "songs.jsonl").read_bytes()
    assert ids(json.loads(cli.run(*search, "1:", input=piped).stdout)) == "bcd"
    for row in "45":
        assert "ends before" in cli.refusal(*search, row, input=piped)
