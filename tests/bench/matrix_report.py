"""Lays the matrix out as Markdown tables, and finds its slow cells."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from markdown_table import ABSENT, number, ratio, table
from matrix_cases import SEARCHES, USUAL, Case
from results import Check

# Each interface, and the one that it adds a layer to.
INTERFACES = {"engine": None, "gRPC": "engine", "Python": "gRPC", "HTTP": "gRPC", "engine batch": "engine",
              "gRPC batch": "engine batch", "Python batch": "gRPC batch", "HTTP batch": "gRPC batch",
              "CLI": "gRPC batch"}
# The operation that each is a variation on.
_PLAINER = {**{search: "indexed" for search in SEARCHES if search not in ("indexed", "exact")}, "delete": "import"}
_SLOW = 3


@dataclass(frozen=True)
class Rate:
    """Queries or points a second. The CPU is the server's, or that of the engine's process."""

    by_clock: float
    by_cpu: float


@dataclass
class Measured:
    case: Case
    # By operation, and then by interface.
    rates: dict[str, dict[str, Rate]] = field(default_factory=lambda: defaultdict(dict))
    load: dict[str, float] = field(default_factory=dict)

    def labels(self) -> dict[str, str]:
        return {"input": self.case.name, "points": f"{self.case.points:,}"}


def _grid(matrix: list[Measured], clock: str) -> str:
    return table([{**measured.labels(), "operation": operation,
                   **{name: number(getattr(rates[name], clock)) if name in rates else ABSENT for name in INTERFACES}}
                  for measured in matrix for operation, rates in measured.rates.items()])


def _neighbours(matrix: list[Measured], measured: Measured, operation: str,
                interface: str) -> Iterator[tuple[str, Rate]]:
    """The cells that are plainer in one respect. Only the engine is compared across operations and inputs, since
    every other interface would repeat its gaps."""
    inner = INTERFACES[interface]
    if inner in measured.rates[operation]:
        yield str(inner), measured.rates[operation][str(inner)]
    if not interface.startswith("engine"):
        return
    if operation in _PLAINER:
        yield _PLAINER[operation], measured.rates[_PLAINER[operation]][interface]
    for other in matrix:
        if (other.case.name, other.case.points) == (USUAL, measured.case.points) and not measured.case.ratings:
            yield USUAL, other.rates[operation][interface]


def slow_cells(matrix: list[Measured]) -> list[dict[str, str]]:
    """The worst comes first."""
    found = [(neighbour.by_clock / rate.by_clock,
              {**measured.labels(), "operation": operation, "interface": interface, "neighbour": name,
               "slower by the clock": f"{number(neighbour.by_clock / rate.by_clock)}x",
               "by CPU": f"{number(neighbour.by_cpu / rate.by_cpu)}x",
               "µs more for each": number(1 / rate.by_clock - 1 / neighbour.by_clock, 1e-6)})
             for measured in matrix for operation, rates in measured.rates.items() for interface, rate in rates.items()
             for name, neighbour in _neighbours(matrix, measured, operation, interface)]
    return [row for factor, row in sorted(found, key=lambda entry: -entry[0]) if factor > _SLOW]


def _at_most(value: float, most: float) -> str:
    return ratio(Check(value, value <= most))


def _overhead(measured: Measured) -> dict[str, str]:
    rates, load = measured.rates["indexed"], measured.load
    share = rates["gRPC batch"].by_cpu / rates["engine batch"].by_cpu
    engine, single, empty = 1 / rates["engine"].by_cpu, 1 / rates["gRPC"].by_cpu, load["empty CPU seconds"]
    allowed_ms = 1000 / rates["engine"].by_clock + 1.5 * load["empty ms"]
    return {
        "points": measured.labels()["points"],
        "batches' share of the engine (target 0.85x)": ratio(Check(share, share >= 0.85)),
        "engine, CPU µs": number(engine, 1e-6),
        "empty call, CPU µs": number(empty, 1e-6),
        "single call, CPU µs": number(single, 1e-6),
        "over engine + 1.5 empty (at most 1x)": _at_most(single / (engine + 1.5 * empty), 1),
        "empty call, ms": number(load["empty ms"]),
        "single call, ms": number(load["single ms"]),
        "the same by the clock (at most 1x)": _at_most(load["single ms"] / allowed_ms, 1),
    }


def _half_load(measured: Measured) -> dict[str, str]:
    median, tail = measured.load["half p50 ms"], measured.load["half p99 ms"]
    return {"points": measured.labels()["points"], "calls a second": number(measured.load["half rate"]),
            "p50, ms": number(median), "p99, ms": number(tail), "p99 over p50 (at most 4x)": _at_most(tail / median, 4)}


def render(matrix: list[Measured]) -> str:
    loaded, slow = [measured for measured in matrix if measured.load], slow_cells(matrix)
    inner = [row for row in slow if row["interface"].startswith("engine")]
    outer = [row for row in slow if row not in inner]
    sections = {
        "Queries or points a second, by the clock": _grid(matrix, "by_clock"),
        "Queries or points per CPU second of the engine or the server": _grid(matrix, "by_cpu"),
        "What gRPC adds to an indexed search": table([_overhead(measured) for measured in loaded]),
        "Latency at half load": table([_half_load(measured) for measured in loaded]),
        f"The engine's cells more than {_SLOW}x slower than a nearest neighbour": table(inner) if inner else "None.",
        f"Interfaces more than {_SLOW}x slower than the layer beneath": table(outer) if outer else "None.",
    }
    return "\n\n".join(f"### {title}\n\n{text}" for title, text in sections.items())
