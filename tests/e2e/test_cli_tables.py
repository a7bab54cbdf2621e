"""CSV and its kin, through import and search."""

import gzip
from pathlib import Path

import numpy as np
import pytest

from cli_process import Cli
from server_process import ServerProcess

READINGS = "ID;site;heat;flow;;\r\n007;north;1,5;-200,0;;\r\n008;south;20;4;;\r\n;;;;;\r\n"


@pytest.fixture
def cli(server: ServerProcess, tmp_path: Path) -> Cli:
    (tmp_path / "readings.csv").write_text(READINGS, encoding="utf-16")
    return Cli(server.address, tmp_path)


def test_a_spreadsheet_gives_ids_names_payloads_and_missing_values(cli: Cli) -> None:
    (cli.folder / "weights.csv").write_text("flow,heat\n2,3\n")
    notes = cli.run("import", "c", "readings.csv", "--missing", "-200", "--weights", "weights.csv").stderr.decode()
    assert "2 vectors of dimension 2 (a table with semicolons between cells, decimal commas and a header)" in notes
    assert cli.json("get", "c", "007") == [{"id": "007", "vector": [1.5, None], "payload": {"site": "north"}}]
    described = cli.json("describe", "c")
    assert described["names"] == ["heat", "flow"] and described["weights"] == {"heat": 3, "flow": 2}


def test_later_files_are_matched_by_name(cli: Cli) -> None:
    cli.run("import", "c", "readings.csv")
    cli.run("import", "c", "-", input=gzip.compress(b"Flow\tid\tHEAT\n7\tnew\t9\n"))
    assert cli.json("get", "c", "new")[0]["vector"] == [9, 7]
    found = cli.run("search", "c", "-", "--limit", "1", "--format", "csv", input=b"flow\n7\n")
    assert found.stdout.splitlines()[1] == b"0,1,new,0"
    assert b'for lack of a column: "heat"' in found.stderr


def test_a_late_mistake_in_a_pipe_gives_its_place_and_what_was_stored(cli: Cli) -> None:
    message = cli.refusal("import", "c", "-", "--no-wait", input=b"x,y\n" + b"1,2\n" * 10_500 + b"3,oops\n")
    assert 'standard input: line 10502, column 2 ("y"): "oops" is not a number' in message
    assert "The first 10000 of the file's rows were stored" in message


def test_an_array_gives_its_image_shape_and_takes_missing_but_no_columns(cli: Cli) -> None:
    cli.run("import", "c", cli.save("images.npy", np.arange(12, dtype="u1").reshape(2, 2, 3)), "--missing", "1")
    assert cli.json("describe", "c")["image_shape"] == "2x3"
    assert cli.json("get", "c", "0")[0]["vector"] == [0, None, 2, 3, 4, 5]
    assert "contradicts" in cli.refusal("import", "c", "images.npy", "--image-shape", "3x2")
    assert "is not a table" in cli.refusal("import", "d", "images.npy", "--columns", "1-2")
