"""robustnn bench, against the real server."""

import json
import signal
import threading
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from cli_process import Cli
from conftest import StartServer
from server_process import ServerProcess, wait_until

POINTS = np.random.default_rng(1).integers(0, 256, (4000, 24), dtype=np.uint8)
BRIEFLY = ("--seconds", "0.3")


@pytest.fixture(scope="module")
def cli(module_server: ServerProcess, tmp_path_factory: pytest.TempPathFactory) -> Cli:
    cli = Cli(module_server.address, tmp_path_factory.mktemp("files"))
    cli.save("queries.npy", POINTS[:50])
    cli.run("import", "random", cli.save("points.npy", POINTS), "--ignore", "3")
    (cli.folder / "films.csv").write_text("user,item,rating\nann,Up,1\nbob,Up,1\nbob,Heat,5\ncy,Cars,4\n")
    cli.run("import", "films", "films.csv", "--ratings")
    return cli


def calls(server: ServerProcess, method: str) -> float:
    return server.metrics()[f'robustnn_request_duration_seconds_count{{method="{method}"}}']


def bench(cli: Cli, *arguments: str) -> tuple[Any, str]:
    """The figures and the notes."""
    result = cli.run("bench", *arguments, "--format", "json")
    return json.loads(result.stdout), result.stderr.decode()


def test_latency_is_taken_at_half_the_throughput(cli: Cli) -> None:
    found, _ = bench(cli, "random", *BRIEFLY)
    assert list(found) == ["queries_per_second", "rate", "achieved_rate", "latency_p50_ms", "latency_p99_ms",
                           "latency_max_ms", "errors", "empty_call_ms"]
    assert found["rate"] == pytest.approx(found["queries_per_second"] / 2)
    assert 0 < found["latency_p50_ms"] <= found["latency_p99_ms"] <= found["latency_max_ms"]
    assert found["errors"] == 0 and found["empty_call_ms"] > 0


@pytest.mark.parametrize("arguments, method, scheduled", [
    ("random --exact", "Search", 20),
    ("random --batch 10 --sample 3", "SearchBatch", 2),
    ("random queries.npy --limit 3 --explain", "Search", 20),
    ("random queries.npy --batch 5", "SearchBatch", 4),
    ("films --limit 2", "Recommend", 20),
    ("films --batch 2", "RecommendBatch", 10),
])
def test_a_rate_fixes_the_calls(cli: Cli, module_server: ServerProcess, arguments: str, method: str,
                                scheduled: int) -> None:
    # A run that the machine holds up for half a second gives up calls, and says that it did not keep the rate.
    for _ in range(5):
        before = calls(module_server, method)
        found, notes = bench(cli, *arguments.split(), "--rate", "40", "--seconds", "0.5")
        if "The rate was not kept" not in notes:
            break
    assert calls(module_server, method) - before == scheduled + 1  # And the trial call.
    assert (found["queries_per_second"], found["rate"], found["errors"]) == (None, 40, 0)
    assert 20 <= found["achieved_rate"] <= 40


def test_a_stall_counts_against_every_call_that_it_delays(cli: Cli, module_server: ServerProcess) -> None:
    before = calls(module_server, "Search")

    def stall() -> None:
        wait_until(lambda: calls(module_server, "Search") > before + 2, "the load")
        module_server.process.send_signal(signal.SIGSTOP)
        threading.Timer(1.5, module_server.process.send_signal, [signal.SIGCONT]).start()

    threading.Thread(target=stall).start()
    found, _ = bench(cli, "random", "--rate", "100", "--seconds", "2", "--concurrency", "1")
    assert found["latency_max_ms"] > 1400 and found["latency_p50_ms"] > 200


def test_a_rate_that_is_too_high_is_told(cli: Cli) -> None:
    found, notes = bench(cli, "random", "--rate", "1000000", *BRIEFLY)
    assert found["achieved_rate"] < 500_000 and found["latency_p50_ms"] > 100
    assert "The rate was not kept" in notes and "never sent" in notes


def test_refusals_are_counted_and_not_retried(start_server: StartServer, tmp_path: Path) -> None:
    server = start_server("--threads", "1", "--max-queue", "0")
    cli = Cli(server.address, tmp_path)
    cli.run("import", "random", cli.save("points.npy", POINTS))
    found, notes = bench(cli, "random", "--batch", "200", "--exact", *BRIEFLY)
    assert found["errors"] > 0 and "of them refused" in notes
    assert found["errors"] >= server.metrics()[
        'robustnn_requests_total{code="RESOURCE_EXHAUSTED",method="SearchBatch"}']


@pytest.mark.parametrize("arguments, message", [
    ("absent", "absent"),
    ("random --rate 0", "--rate"),
    ("random --rate 1e12", "lower --rate"),
    ("random --seconds 0", "--seconds"),
    ("random --concurrency 5000", "at most 1024"),
    ("random --rows 3", "FILE"),
    ("random --limit 0", "limit"),
    ("random queries.npy --batch 51", "only 50 queries"),
    ("films queries.npy", "sparse"),
    ("films --radius 1", "sparse"),
])
def test_mistakes(cli: Cli, arguments: str, message: str) -> None:
    assert message in cli.refusal("bench", *arguments.split())
