"""What every verb shares: flags, exit statuses, the connection and standard output."""

import os
import socket
from collections.abc import Iterator

import pytest

from cli_process import EXAMPLE_POINTS, EXAMPLE_QUERY, Cli
from server_process import ServerProcess


@pytest.fixture(scope="module")
def cli(module_server: ServerProcess, tmp_path_factory: pytest.TempPathFactory) -> Cli:
    cli = Cli(module_server.address, tmp_path_factory.mktemp("files"))
    cli.run("import", "c", cli.save("points.npy", EXAMPLE_POINTS))
    return cli


@pytest.fixture
def reserved_port() -> Iterator[socket.socket]:
    """A port that is ours and refuses connections."""
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        yield port


def address_of(port: socket.socket) -> str:
    return f"127.0.0.1:{port.getsockname()[1]}"


@pytest.mark.parametrize("command, cause", [
    ("", "a verb is required"),
    ("find c", "find"),
    ("describe", "COLLECTION"),
    ("describe absent", "absent"),
    ("drop absent", "absent"),
    ("list --format xml", "--format"),
    ("list --timeout 0", "--timeout"),
    ("import c absent.npy", "absent.npy: No such file"),
    ("import new points.npy --ignore 4", "ignore"),
    ("import new points.npy --delta -1", "--delta"),
    ("import new points.npy --first-id -1", "--first-id"),
    ("import new points.npy --type int8", "--type"),
    ("import new points.npy --id-prefix \udcff", "--id-prefix"),
    ("describe \udcff", "COLLECTION"),
    ("search absent points.npy", "absent"),
    ("search c", "FILE"),
    ("search c points.npy --vector 1,2,3,4", "--vector"),
    ("search c --vector 1,2,3", "dimension"),
    ("search c --vector 1,x,3,4", "--vector"),
    ("search c --vector 1,1e39,3,4", "range of float32"),
    ("search c points.npy --limit 0", "limit is 0"),
    ("search c points.npy --limit -1", "--limit"),
    ("search c points.npy --limit 4294967297", "--limit"),
    ("search c points.npy --limit 10001", "limit"),
    ("search c points.npy --ignore -1", "--ignore"),
    ("search c points.npy --ignore 1.5", "--ignore"),
    ("search c points.npy --ignore 100%", "--ignore"),
    ("search c points.npy --ignore 4", "ignore"),
    ("search c points.npy --p nan", "--p"),
    ("search c points.npy --p 17", "p is 17"),
    ("search c points.npy --costs 1,1,-1,1", "costs has -1"),
    ("search c points.npy --costs 1,1,1", "costs has 3 values"),
    ("search c points.npy --costs 1,1,1,1 --ignore 1", "ignore and costs"),
    ("search c points.npy --costs absent.csv", "absent.csv: No such file"),
    ("search c points.npy --costs points.npy", "shape 3 x 4"),
    ("search c points.npy --weights 1,nan,1,1", "weights has nan"),
    ("search c points.npy --weights 1,,1,1", "--weights"),
    ("search c points.npy --weights 0=1,5", "NAME=VALUE"),
    ("search c points.npy --weights 0=1,0=2", "twice"),
    ("search c points.npy --mask \udcff", "UTF-8"),
    ("search c points.npy --mask speed", "speed"),
    ("search c points.npy --missing-gap nan", "--missing-gap"),
    ("search c points.npy --min-overlap 2", "min_overlap is 2"),
    ("search c points.npy --radius -1", "--radius"),
    ("search c points.npy --bicriteria", "guaranteed"),
    ("import new points.npy --names name,a,b,c,d", "title or header"),
    ("import new points.npy --standardize --weights 1,1,1,1", "--standardize"),
    ("import new points.npy --profile slow", "--profile"),
    ("import new points.npy --epsilon 1", "guaranteed"),
    ("search c points.npy --recall high", "--recall"),
    ("search c points.npy --recall 0.9 --exact", "--exact"),
    ("search c points.npy --walk-width 9 --exact", "--walk-width"),
    ("search c points.npy --rows 3", "--rows"),
    ("search c points.npy --rows 2:2", "--rows"),
    ("search c --id absent", "absent"),
    ("search c points.npy --id 0", "--id"),
    ("upsert c --id a", "--vector"),
    ("upsert c --id a --vector 1,2", "dimension"),
    ("upsert c --id a --vector 1,2,3,4 --payload [1]", "--payload"),
    ("get c", "ID"),
    ("scroll c --limit 0", "--limit"),
    ("export absent", "absent"),
    ("export c no/such/folder", "No such file"),
    ("export c --format csv", "JSON Lines"),
    ("alias absent a", "absent"),
    ("restore new absent", "absent"),
    ("list --api-key-file absent.key", "absent.key: No such file"),
    ("list --api-key-file /dev/null", "holds no key"),
    ("list --tls-ca absent.pem", "absent.pem as the TLS CA file: No such file"),
    ("list --tls-ca points.npy", "no PEM block"),
    ("list --tls-client-cert points.npy", "give both"),
    ("tune c points.npy", "50"),
    ("evaluate c points.npy --sample 0", "--sample"),
])
def test_bad_input_exits_with_2_and_names_the_cause(cli: Cli, command: str, cause: str) -> None:
    assert cause in cli.refusal(*command.split())


def test_help_goes_to_standard_output(cli: Cli) -> None:
    assert b"evaluate" in cli.run("--help").stdout
    assert b"--walk-width" in cli.run("search", "--help").stdout


def test_a_collection_may_be_named_like_a_verb(cli: Cli) -> None:
    cli.run("import", "list", "points.npy")
    assert cli.json("describe", "list")["points"] == 3
    assert cli.csv("drop", "list") == [["dropped"], ["list"]]
    assert [each["collection"] for each in cli.json("list")] == ["c"]


def test_shared_flags_go_on_either_side_and_beat_the_environment(cli: Cli, reserved_port: socket.socket) -> None:
    elsewhere = Cli(address_of(reserved_port), cli.folder)
    flags = ["--server", cli.address, "--format", "csv"]
    assert elsewhere.run(*flags, "health").stdout == elsewhere.run("health", *flags).stdout == b"serving\ntrue\n"


@pytest.mark.parametrize("command", ["health", "list", "import c points.npy"])
def test_an_absent_server_is_named(cli: Cli, reserved_port: socket.socket, command: str) -> None:
    address = address_of(reserved_port)
    assert f"no server answers at {address}" in cli.refusal(*command.split(), "--server", address, status=1)


def test_a_silent_server_runs_into_the_timeout(cli: Cli, reserved_port: socket.socket) -> None:
    reserved_port.listen()
    assert "timeout" in cli.refusal("health", "--server", address_of(reserved_port), "--timeout", "0.2", status=1)


def test_loopback_does_not_go_through_a_proxy(cli: Cli, reserved_port: socket.socket) -> None:
    environment = {name: value for name, value in cli.environment.items() if "proxy" not in name.lower()}
    environment["http_proxy"] = f"http://{address_of(reserved_port)}"
    assert b"true" in cli.run("health", env=environment).stdout


def test_lost_output_is_a_failure(cli: Cli) -> None:
    search = ["search", "c", "--vector", EXAMPLE_QUERY]
    with open("/dev/full", "wb") as full:
        assert "No space left" in cli.refusal(*search, status=1, stdout=full)
    assert "cannot write the output" in cli.refusal(*search, status=1, preexec_fn=lambda: os.close(1))
