"""The live recall gauge of the real server."""

from pathlib import Path

import numpy as np
import pytest

from cli_process import Cli
from conftest import StartServer
from server_process import ServerProcess, run_server, wait_until

POINTS = np.random.default_rng(1).integers(0, 256, (4000, 24), dtype=np.uint8)
FEEBLE = ("--embeddings", "1", "--embedding-width", "20", "--walk-width", "0")


def loaded(server: ServerProcess, folder: Path) -> Cli:
    cli = Cli(server.address, folder)
    cli.run("import", "c", cli.save("points.npy", POINTS), "--ignore", "3")
    return cli


def series(server: ServerProcess, name: str) -> float | None:
    return server.metrics().get(f'robustnn_{name}{{collection="c"}}')


@pytest.mark.parametrize("effort, lowest, highest", [(FEEBLE, 0, 0.7), (("--walk-width", "200"), 0.9, 1)])
def test_the_gauge_follows_the_effort(server: ServerProcess, tmp_path: Path, effort: tuple[str, ...], lowest: float,
                                      highest: float) -> None:
    cli = loaded(server, tmp_path)
    cli.run("search", "c", "--id", "1", "--exact")
    assert (series(server, "recall_checks_total"), series(server, "live_recall")) == (0, None)

    def checked_enough() -> bool:
        cli.run("bench", "c", "--rate", "200", "--seconds", "0.3", *effort)
        return (series(server, "recall_checks_total") or 0) >= 10

    wait_until(checked_enough, "ten checks")
    metrics = server.metrics()
    checks, expected, found, gauge = (metrics[f'robustnn_{name}{{collection="c"}}'] for name in (
        "recall_checks_total", "recall_expected_total", "recall_found_total", "live_recall"))
    assert expected == 10 * checks
    assert gauge == pytest.approx(found / expected) and lowest <= gauge <= highest
    cli.run("drop", "c")
    assert series(server, "live_recall") is None


def test_a_share_of_zero_turns_it_off(start_server: StartServer, tmp_path: Path) -> None:
    server = start_server("--recall-check-share", "0")
    loaded(server, tmp_path).run("bench", "c", "--rate", "200", "--seconds", "0.3", *FEEBLE)
    assert (series(server, "recall_checks_total"), series(server, "live_recall")) == (0, None)


@pytest.mark.parametrize("share", ["-0.1", "1.5", "nan"])
def test_a_share_out_of_range_is_refused(tmp_path: Path, share: str) -> None:
    result = run_server(tmp_path, f"--recall-check-share={share}", "--listen", "127.0.0.1:0", "--metrics-listen", "off")
    assert result.returncode == 2 and "from 0 to 1" in result.stderr
