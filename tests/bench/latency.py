"""Times single Search calls to a real, idle server on loopback."""

import json
import subprocess
import tempfile
from pathlib import Path

from server_process import ServerProcess, binary
from workloads import Workload

THREADS = (1, 2)
MODES: dict[str, list[str]] = {"default": [], "exact": ["--exact"]}


def figure_name(mode: str, threads: int) -> str:
    return f"{mode}, --threads {threads}"


def measure(workload: Workload, folder: Path) -> dict[str, float]:
    """The median milliseconds of each mode at each thread count."""
    figures = {}
    for threads in THREADS:
        with tempfile.TemporaryDirectory() as scratch:
            server = ServerProcess(Path(scratch) / "server.log", "--in-memory", "--threads", str(threads))
            try:
                cli = [str(binary("robustnn")), "--server", server.address]
                subprocess.run([*cli, "import", "bench", folder / "base.npy", f"--ignore={workload.ignore}",
                                f"--p={workload.p}"], stdout=subprocess.DEVNULL, check=True)
                for mode, flags in MODES.items():
                    printed = subprocess.check_output([*cli, "evaluate", "bench", folder / "queries.npy",
                                                       f"--limit={workload.limit}", "--format=json", *flags])
                    figures[figure_name(mode, threads)] = json.loads(printed)["latency_p50_ms"]
            finally:
                server.stop()
    return figures
