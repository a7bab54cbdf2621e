"""Markdown tables, and the wording of their cells."""

from collections.abc import Sequence

from results import WANTED_RECALL, Check, Search

ABSENT = "-"


def number(value: float | None, unit: float = 1) -> str:
    if value is None:
        return ABSENT
    return f"{value / unit:,.0f}" if value / unit >= 100 else f"{value / unit:#.3g}".rstrip(".")


def rate(search: Search | None, wanted: float = WANTED_RECALL) -> str:
    if search is None:
        return ABSENT
    return number(search.rate) + ("" if search.recall >= wanted else f" (recall {search.recall:.3f})")


def _verdict(text: str, met: bool) -> str:
    return f"{text} {'met' if met else '**missed**'}"


def recall(search: Search | None, wanted: float = WANTED_RECALL) -> str:
    return _verdict(f"{search.recall:.3f}", search.recall >= wanted) if search else ABSENT


def exact_recall(search: Search | None) -> str:
    return _verdict(f"{search.recall:.3f}", search.recall == 1) if search else ABSENT


def ratio(check: Check | None) -> str:
    return _verdict(f"{number(check.value)}x", check.met) if check else ABSENT


def table(rows: Sequence[dict[str, str]]) -> str:
    """Every row has the same keys, which head the columns."""
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(list(row.values()) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
