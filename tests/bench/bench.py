"""Measures robustnn and its rivals on the same workloads, and prints Markdown tables."""

import argparse
from pathlib import Path

import cluster
import distances
import latency
import live
import matrix
import operations
import programs
import quality
import rating_quality
import rating_speed
import recall_plot
import report
import scaling
import soak
import workloads
from results import STOCK_RIVAL, Results
from stubs import REPOSITORY

_PLOT = "docs/images/scaling.svg"
_OUR_SECTIONS = ("exact", "untuned", "tuned", "curve", "strict")
_OPTIONAL_SECTIONS = ("embeddings", "graph", "threads")


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD",
                        help=f"any of {', '.join(workloads.WORKLOADS)} (default: all)")
    parser.add_argument("--seed", type=int, default=1, help="chooses the points and the damage (default: 1)")
    parser.add_argument("--rows", type=int, help="store at most this many points")
    parser.add_argument("--only", choices=["ours", "rivals"],
                        help="measure one side; the other's figures come from its last run, if there was one")
    parser.add_argument("--saved", action="store_true", help="measure nothing, and report each side's last run")
    parser.add_argument("--also", action="append", default=[], choices=_OPTIONAL_SECTIONS,
                        help="also measure one half of our index alone, or a build with two threads; may be repeated")
    parser.add_argument("--plot", type=Path, metavar="FILE",
                        help="draw recall against throughput there as SVG, or with --scaling its plot "
                             f"(default: {_PLOT}, or nowhere with --rows or --delta)")
    parser.add_argument("--latency", action="store_true", help="also time calls to a real server (two more builds)")
    parser.add_argument("--rebuild", action="store_true",
                        help="build the rivals' cached graphs again, or with --scaling repeat the cached runs")
    parser.add_argument("--data", type=Path, default=REPOSITORY / "build/bench", metavar="DIR",
                        help="where data sets, workloads and caches are kept (default: build/bench)")
    study = parser.add_argument_group("other studies").add_mutually_exclusive_group()
    study.add_argument("--matrix", action="store_true", help="every operation through every interface")
    study.add_argument("--distances", action="store_true",
                       help=f"each kind of distance against a brute force (default: {distances.DEFAULT_WORKLOAD}, "
                            f"{distances.DEFAULT_ROWS:,} points)")
    study.add_argument("--scaling", action="store_true", help="work per query against the number of points")
    study.add_argument("--quality", action="store_true", help="right answers under damage, against plain L1 and L2")
    study.add_argument("--live", action="store_true",
                       help=f"filters, and searches beside writes (default: {live.DEFAULT_WORKLOAD}, "
                            f"{live.DEFAULT_ROWS:,} points)")
    study.add_argument("--operations", action="store_true",
                       help="a real server's durable load, restart and overload "
                            f"(default: {operations.DEFAULT_WORKLOAD}, as floats)")
    study.add_argument("--ratings", nargs="?", const="both", choices=["quality", "speed", "both"],
                       help="recommendations from a real server: their quality on MovieLens, and their speed and "
                            f"memory (default: both, with {rating_speed.DEFAULT_USERS:,} users or --rows)")
    study.add_argument("--cluster", action="store_true",
                       help="memory, the cost of the fan-out, the write rate and the replica lag, with 1, 2 and 4 "
                            f"shards on PostgreSQL (default: {cluster.DEFAULT_ROWS:,} points)")
    study.add_argument("--soak", type=float, metavar="MINUTES", help="a real server's memory under mixed calls")
    parser.add_argument("--delta", type=float, choices=scaling.DELTAS, help="with --scaling, measure this one alone")
    parser.add_argument("--quick", action="store_true", help="with --matrix, leave out the largest collections")
    arguments = parser.parse_args()
    _check(parser, arguments)
    return arguments


def _check(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> None:
    for name in arguments.workloads:
        if name not in workloads.WORKLOADS:
            parser.error(f"no workload is named {name}; choose from {', '.join(workloads.WORKLOADS)}")
    if arguments.rows is not None and arguments.rows < workloads.FEWEST_ROWS:
        parser.error(f"--rows must be at least {workloads.FEWEST_ROWS}")
    if arguments.seed < 0:
        parser.error("--seed must not be negative")
    if arguments.delta and (arguments.plot or not arguments.scaling):
        parser.error("--delta needs --scaling, and draws no --plot")
    if arguments.quick and not arguments.matrix:
        parser.error("--quick needs --matrix")
    own_data = (arguments.matrix or arguments.scaling or arguments.quality or arguments.ratings or arguments.cluster
                or arguments.soak)
    if own_data and arguments.workloads:
        parser.error("--matrix, --scaling, --quality, --ratings, --cluster and --soak take no workload")
    ours_alone = own_data or arguments.live or arguments.operations
    if arguments.only and ours_alone:
        parser.error("--only goes with no study but --distances")
    if ours_alone or arguments.distances:
        if arguments.latency or arguments.saved or arguments.also:
            parser.error("--latency, --saved and --also go with no other study")
        if arguments.plot and not arguments.scaling:
            parser.error("--plot goes with no study but --scaling")
    if arguments.saved and (arguments.only or arguments.also or arguments.latency or arguments.rebuild):
        parser.error("--saved measures nothing, so it takes no --only, --also, --latency or --rebuild")


def _sides(arguments: argparse.Namespace) -> list[str]:
    return [arguments.only] if arguments.only else ["rivals", "ours"]


def _measure(name: str, arguments: argparse.Namespace) -> Results:
    folder = workloads.prepare(arguments.data.resolve(), name, arguments.seed, arguments.rows)
    if arguments.rebuild:
        for marker in [*folder.glob("*.seconds"), *folder.glob("*.faiss")]:
            marker.unlink()
    programs.write_truth(folder)
    sections = {"ours": [*_OUR_SECTIONS, *arguments.also],
                "rivals": [STOCK_RIVAL] if workloads.WORKLOADS[name].clean else []}
    for side in _sides(arguments):
        programs.measure(side, folder, *sections[side])
    results = programs.saved(folder)
    if arguments.latency:
        results.figures |= latency.measure(workloads.WORKLOADS[name], folder)
    return results


def _compare(arguments: argparse.Namespace) -> str:
    names = arguments.workloads or workloads.WORKLOADS
    if arguments.saved:
        saved = {name: programs.saved(workloads.folder_of(arguments.data, name, arguments.seed, arguments.rows))
                 for name in names}
        measured = {name: results for name, results in saved.items() if results != Results()}
        if not measured:
            raise SystemExit(f"{arguments.data} holds no results for these workloads, this seed and this size")
    else:
        measured = {name: _measure(name, arguments) for name in names}
    if arguments.plot:
        recall_plot.draw(measured, arguments.plot)
    return report.render(measured)


def _study(arguments: argparse.Namespace) -> str:
    data, seed, rows = arguments.data.resolve(), arguments.seed, arguments.rows
    if arguments.matrix:
        return matrix.study(data, seed, rows, arguments.quick)
    if arguments.distances:
        return "\n\n".join(distances.study(data, name, seed, rows, _sides(arguments))
                           for name in arguments.workloads or [distances.DEFAULT_WORKLOAD])
    if arguments.scaling:
        deltas = [arguments.delta] if arguments.delta else list(scaling.DELTAS)
        plot = arguments.plot or (None if rows or arguments.delta else REPOSITORY / _PLOT)
        return scaling.study(data, seed, rows, deltas, arguments.rebuild, plot)
    if arguments.quality:
        return quality.study(data, seed, rows)
    if arguments.ratings:
        parts = {"quality": rating_quality.study, "speed": rating_speed.study}
        return "\n\n".join(part(data, seed, rows) for name, part in parts.items()
                           if arguments.ratings in (name, "both"))
    for chosen, module in ((arguments.live, live), (arguments.operations, operations)):
        if chosen:
            return "\n\n".join(module.study(data, name, seed, rows)
                               for name in arguments.workloads or [module.DEFAULT_WORKLOAD])
    if arguments.cluster:
        return cluster.study(data, seed, rows)
    if arguments.soak:
        return soak.study(data, seed, rows, arguments.soak)
    return _compare(arguments)


def main() -> None:
    arguments = _parse_arguments()
    tables = _study(arguments)
    size = f"at most {arguments.rows:,} points" if arguments.rows else "quick" if arguments.quick else "full size"
    print(f"Seed {arguments.seed}, {size}.")
    if arguments.only:
        print(f"This run measured only {arguments.only}; any other figures are from an earlier one.")
    print(f"\n{tables}")


if __name__ == "__main__":
    main()
