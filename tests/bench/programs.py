"""Runs the benchmark's binaries, and keeps what they print beside the workload."""

import os
import subprocess
import sys
from pathlib import Path

from results import Results
from server_process import binary


def run(side: str, folder: Path, *sections: str, echo: bool = True) -> str:
    """Returns what one side's binary prints, echoing it as progress."""
    # OpenBLAS then picks its best kernel for this processor, and starts no threads whose spinning would be counted.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    environment["OPENBLAS_NUM_THREADS"] = "1"
    command = [str(binary(f"bench-{side}")), str(folder), *sections]
    printed = ""
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout or ():
            if echo:
                sys.stderr.write(line)
            printed += line
    if process.returncode != 0:
        sys.exit(f"{' '.join(command)} failed with status {process.returncode}")
    return printed


def write_truth(folder: Path) -> None:
    """Does nothing if the folder has its truth already."""
    run("rivals", folder, "truth")


def measure(side: str, folder: Path, *sections: str) -> None:
    print(f"Measuring {side} on {folder}", file=sys.stderr)
    (folder / f"{side}.jsonl").write_text(run(side, folder, *sections))


def saved(folder: Path) -> Results:
    """What each side last measured in the folder."""
    results = Results()
    for file in sorted(folder.glob("*.jsonl")):
        results.read(file.read_text().splitlines())
    return results
