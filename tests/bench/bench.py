"""Measures robustnn and its rivals on the same workloads, and prints Markdown tables."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

import latency
import report
import workloads
from results import Results
from server_process import binary
from stubs import REPOSITORY


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD",
                        help=f"any of {', '.join(workloads.WORKLOADS)} (default: all)")
    parser.add_argument("--seed", type=int, default=1, help="chooses the points and the damage (default: 1)")
    parser.add_argument("--rows", type=int, help="store at most this many points")
    parser.add_argument("--only", choices=["ours", "rivals"],
                        help="measure one side; the other's figures come from its last run, if there was one")
    parser.add_argument("--latency", action="store_true", help="also time calls to a real server (two more builds)")
    parser.add_argument("--rebuild", action="store_true", help="build the rivals' cached graphs again")
    parser.add_argument("--data", type=Path, default=REPOSITORY / "build/bench", metavar="DIR",
                        help="where data sets, workloads and caches are kept (default: build/bench)")
    arguments = parser.parse_args()
    for name in arguments.workloads:
        if name not in workloads.WORKLOADS:
            parser.error(f"no workload is named {name}; choose from {', '.join(workloads.WORKLOADS)}")
    if arguments.rows is not None and arguments.rows < workloads.FEWEST_ROWS:
        parser.error(f"--rows must be at least {workloads.FEWEST_ROWS}")
    if arguments.seed < 0:
        parser.error("--seed must not be negative")
    return arguments


def _run(side: str, folder: Path, *sections: str) -> str:
    """Returns what one side's binary prints, echoing it as progress."""
    # OpenBLAS then picks its best kernel for this processor, and starts no threads whose spinning would be counted.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    environment["OPENBLAS_NUM_THREADS"] = "1"
    command = [str(binary(f"bench-{side}")), str(folder), *sections]
    printed = ""
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout or ():
            sys.stderr.write(line)
            printed += line
    if process.returncode != 0:
        sys.exit(f"{' '.join(command)} failed with status {process.returncode}")
    return printed


def _measure(name: str, arguments: argparse.Namespace) -> Results:
    folder = workloads.prepare(arguments.data.resolve(), name, arguments.seed, arguments.rows)
    print(f"Measuring {folder}", file=sys.stderr)
    if arguments.rebuild:
        for marker in folder.glob("*.seconds"):
            marker.unlink()
    _run("rivals", folder, "truth")
    results = Results()
    for side in ("rivals", "ours"):
        saved = folder / f"{side}.jsonl"
        if arguments.only in (None, side):
            saved.write_text(_run(side, folder))
        if saved.exists():
            results.read(saved.read_text().splitlines())
    if arguments.latency:
        results.figures |= latency.measure(workloads.WORKLOADS[name], folder)
    return results


def main() -> None:
    arguments = _parse_arguments()
    measured = {name: _measure(name, arguments) for name in arguments.workloads or workloads.WORKLOADS}
    size = f"at most {arguments.rows:,} points" if arguments.rows else "full size"
    print(f"Seed {arguments.seed}, {size}.")
    if arguments.only:
        print(f"This run measured only {arguments.only}; any other figures are from an earlier one.")
    print(report.render(measured))


if __name__ == "__main__":
    main()
