"""robustnn import: files, ids, settings, and what a failure leaves behind."""

import gzip
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from cli_process import EXAMPLE_POINTS, Cli
from server_process import ServerProcess, binary, wait_until

# More than two of the batches that import sends.
MANY_ROWS = 25_000


@pytest.fixture
def cli(server: ServerProcess, tmp_path: Path) -> Cli:
    return Cli(server.address, tmp_path)


def test_every_numpy_type_order_and_version_reads_alike(cli: Cli) -> None:
    images = np.arange(24).reshape(4, 2, 3)
    cli.run("import", "c", cli.save("points.npy", images.reshape(4, 6)), "--ignore", "0")
    types = ["u1", "i1", "<i2", ">u2", ">i4", "<u4", "<i8", ">u8", "<f2", ">f2", "<f4", ">f4", "<f8", ">f8"]
    for i, dtype in enumerate(types):
        with (cli.folder / "queries.npy").open("wb") as file:
            array = np.asarray(images, dtype, order="F" if i % 2 == 0 else "C")
            np.lib.format.write_array(file, array, version=(i % 3 + 1, 0))
        found = cli.csv("search", "c", "queries.npy", "--limit", "1")
        assert found[1:] == [[str(row), "1", str(row), "0"] for row in range(4)], dtype


def test_a_server_with_the_least_memory_takes_an_import_and_a_large_search(start_server, tmp_path: Path) -> None:
    cli = Cli(start_server("--memory-budget", "128M").address, tmp_path)
    cli.run("import", "c", cli.save("points.npy", np.eye(800, dtype="f4")), "--ignore", "0")
    assert len(cli.csv("search", "c", "points.npy", "--limit", "1")) == 801


def test_the_type_follows_the_file_unless_given(cli: Cli) -> None:
    (cli.folder / "images.gz").write_bytes(gzip.compress(b"\0\0\x08\3\0\0\0\2\0\0\0\2\0\0\0\2" + bytes(range(8))))
    cli.run("import", "bytes", "images.gz")
    cli.run("import", "floats", cli.save("points.npy", EXAMPLE_POINTS))
    cli.run("import", "narrowed", "points.npy", "--type", "uint8")
    found = [(each["collection"], each["type"], each["points"], each["dimension"]) for each in cli.json("list")]
    assert found == [("bytes", "uint8", 2, 4), ("floats", "float32", 3, 4), ("narrowed", "uint8", 3, 4)]


def test_a_second_file_needs_its_own_ids(cli: Cli) -> None:
    cli.run("import", "c", cli.save("point.npy", [1.0, 2.0]))
    message = cli.refusal("import", "c", "point.npy")
    assert "--id-prefix" in message and "--first-id 1" in message and "No points were stored." in message
    cli.run("import", "c", "point.npy", "--first-id", "010")
    assert cli.json("import", "c", "point.npy", "--id-prefix", "b-")["points"] == 3
    assert [result["id"] for result in cli.json("search", "c", "point.npy")] == ["0", "10", "b-0"]


def test_row_numbers_overwrite_only_when_asked(cli: Cli) -> None:
    cli.run("import", "c", cli.save("point.npy", [7.0, 7.0]), "--first-id", str(MANY_ROWS - 1))
    cli.save("many.npy", np.zeros((MANY_ROWS, 2)))
    assert f'already has a point "{MANY_ROWS - 1}"' in cli.refusal("import", "c", "many.npy")
    piped = ["import", "c", "/dev/stdin", "--first-id", str(MANY_ROWS - 2)]
    assert "--replace" in cli.refusal(*piped, input=b'{"vector":[1,1]}\n' * 2)
    assert cli.json("scroll", "c") == [{"id": str(MANY_ROWS - 1), "vector": [7, 7], "payload": {}}]
    result = cli.json("import", "c", "many.npy", "--replace", "--no-wait")
    assert (result["imported"], result["replaced"], result["points"]) == (MANY_ROWS, 1, MANY_ROWS)


def test_ids_in_a_file_replace_and_are_counted(cli: Cli) -> None:
    (cli.folder / "points.jsonl").write_text("".join(f'{{"id":"{id}","vector":[{i}]}}\n' for i, id in enumerate("aba")))
    assert [cli.json("import", "c", "points.jsonl")["replaced"] for _ in range(2)] == [1, 3]
    assert cli.json("get", "c", "a")[0]["vector"] == [2]
    assert cli.json("import", "c", "points.jsonl", "--id-prefix", "x")["points"] == 4
    assert "its own ids" in cli.refusal("import", "c", "points.jsonl", "--first-id", "5")


def test_the_index_of_a_second_data_frame_overwrites_only_when_asked(cli: Cli) -> None:
    (cli.folder / "frame.csv").write_text(",a,b\n0,1,2\n1,3,4\n")
    cli.run("import", "c", "frame.csv")
    assert "unnamed first column" in cli.refusal("import", "c", "frame.csv")
    assert cli.json("import", "c", "frame.csv", "--id-prefix", "later-")["points"] == 4
    assert cli.json("import", "c", "frame.csv", "--replace")["replaced"] == 2


def test_a_bad_line_says_what_was_stored(cli: Cli) -> None:
    (cli.folder / "cut.jsonl").write_text('{"vector":[1]}\n' * 2500 + '{"vec')
    message = cli.refusal("import", "c", "cut.jsonl")
    assert "cut.jsonl: line 2501" in message and "The first 2000 of the file's 2501 rows were stored." in message
    assert cli.json("count", "c") == {"count": 2000}


def test_flags_must_agree_with_an_existing_collection(cli: Cli) -> None:
    flags = ["--ignore", "29%", "--p", "2", "--delta", "0.2", "--type", "uint8"]
    cli.run("import", "c", cli.save("points.npy", EXAMPLE_POINTS), *flags)
    for flag, value in [("--ignore", "2"), ("--p", "1"), ("--delta", "0.1"), ("--type", "float32")]:
        assert f"{flag} {value} contradicts" in cli.refusal("import", "c", "points.npy", "--first-id", "3", flag, value)
    assert "dimension" in cli.refusal("import", "c", cli.save("wide.npy", np.ones((1, 5))), "--first-id", "3")
    assert cli.json("import", "c", "points.npy", "--first-id", "3", *flags)["points"] == 6
    assert cli.json("import", "c", "points.npy", "--first-id", "6")["points"] == 9


@pytest.mark.parametrize("gzipped", [False, True])
def test_a_truncated_file_creates_nothing(cli: Cli, gzipped: bool) -> None:
    path = cli.folder / cli.save("cut.npy", np.random.default_rng(1).random((MANY_ROWS, 2)))
    path.write_bytes((gzip.compress(path.read_bytes()) if gzipped else path.read_bytes())[:-100])
    assert "cut.npy: truncated" in cli.refusal("import", "c", "cut.npy")
    assert cli.json("list") == []


def test_a_truncated_pipe_says_what_was_stored(cli: Cli) -> None:
    content = (cli.folder / cli.save("whole.npy", np.random.default_rng(1).random((MANY_ROWS, 2)))).read_bytes()
    message = cli.refusal("import", "c", "/dev/stdin", input=content[:-100])
    assert "truncated" in message and f"The first 20000 of the file's {MANY_ROWS} rows were stored." in message
    assert cli.json("describe", "c")["points"] == 20_000


def test_a_lost_server_leaves_the_last_batches_in_doubt(cli: Cli, server: ServerProcess) -> None:
    content = (cli.folder / cli.save("whole.npy", np.random.default_rng(1).random((30_000, 16)))).read_bytes()
    cli.run("import", "c", cli.save("one.npy", np.zeros(16)), "--id-prefix", "first")
    command = [str(binary("robustnn")), "import", "c", "/dev/stdin", "--retry-for", "0"]
    with subprocess.Popen(command, env=cli.environment, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdin
        process.stdin.write(content[:-100])
        process.stdin.flush()
        wait_until(lambda: server.describe("c").points == 20_001, "two batches")
        server.stop()
        message = process.communicate(content[-100:], timeout=60)[1].decode()
    assert process.returncode == 1
    counts = re.search(r"first (\d+) of the file's 30000 rows were stored for certain; the next (\d+) were", message)
    assert counts and counts.groups() in [("10000", "20000"), ("20000", "10000")], message


def test_a_refused_row_says_what_was_stored(cli: Cli) -> None:
    points = np.random.default_rng(1).integers(0, 256, (MANY_ROWS, 2))
    points[10_005, 1] = 300
    message = cli.refusal("import", "c", cli.save("points.npy", points), "--type", "uint8")
    assert "starts at row 10000" in message and "The first 10000 of" in message
    assert cli.json("describe", "c")["points"] == 10_000


def test_a_failed_import_drops_only_a_collection_that_it_created(cli: Cli) -> None:
    cli.save("huge.npy", [[1.0, 1e300]])
    assert "the new collection was dropped" in cli.refusal("import", "new", "huge.npy")
    cli.run("import", "old", cli.save("point.npy", [1.0, 2.0]))
    assert "row 0, coordinate 1" in cli.refusal("import", "old", "huge.npy", "--first-id", "1")
    assert [each["collection"] for each in cli.json("list")] == ["old"]


def test_points_are_searchable_without_waiting_for_the_index(cli: Cli) -> None:
    cli.save("points.npy", np.random.default_rng(1).random((3000, 8)))
    assert cli.json("import", "c", "points.npy", "--no-wait")["points"] == 3000
    assert cli.csv("search", "c", "points.npy", "--rows", "2999", "--exact")[1] == ["2999", "1", "2999", "0"]
