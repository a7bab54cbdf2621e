"""Draws recall against throughput, one panel a workload, as a small SVG file."""

import math
from collections.abc import Iterable
from pathlib import Path

from results import STOCK_RIVAL, Results, Search

# Each line's colour, and the searches and steps that it is drawn from.
_LINES = {
    "robustnn, tuned": ("#d62728", ("curve", "tuned", "strict")),
    "robustnn, untuned": ("#ff9f1c", ("untuned",)),
    "hnswlib, trimmed": ("#1f77b4", ("trimmed",)),
    "hnswlib, L1": ("#2ca02c", ("l1",)),
    "hnswlib, L2": ("#9467bd", ("l2", STOCK_RIVAL)),
    "Faiss HNSW, L1": ("#8c564b", ("faiss-l1",)),
    "Faiss HNSW, 8-bit": ("#17becf", ("faiss-sq8",)),
    "Faiss flat": ("#e377c2", ("faiss-flat",)),
    "trimmed scan": ("#555555", ("trimmed scan",)),
}
_LOWEST_RECALL = 0.6
_COLUMNS = 3
# A panel with its margins, and the axes within it.
_CELL_WIDTH, _CELL_HEIGHT = 300, 220
_LEFT, _TOP, _WIDTH, _HEIGHT = 55, 25, 230, 165
_LEGEND_HEIGHT = 85


def frontier(searches: Iterable[Search]) -> list[Search]:
    """Those that no other beats in both recall and rate, by falling recall."""
    kept: list[Search] = []
    for search in sorted(searches, key=lambda search: (search.recall, search.rate), reverse=True):
        if not kept or search.rate > kept[-1].rate:
            kept.append(search)
    return kept


def _text(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{words}</text>'


def _panel(name: str, results: Results) -> list[str]:
    shown = [search for search in results.searches + results.steps if search.recall >= _LOWEST_RECALL]
    lines = {colour: frontier(search for search in shown if search.name in names) for colour, names in _LINES.values()}
    powers = [math.log10(search.rate) for line in lines.values() for search in line] or [0]
    low, high = math.floor(min(powers)), math.floor(max(powers)) + 1

    def x(recall: float) -> int:
        return round(_WIDTH * (recall - _LOWEST_RECALL) / (1 - _LOWEST_RECALL))

    def y(power: float) -> int:
        return round(_HEIGHT * (high - power) / (high - low))

    recalls, decades = (_LOWEST_RECALL, 0.7, 0.8, 0.9, 0.95, 1), range(low, high + 1)
    grid = [f"M{x(recall)} 0V{_HEIGHT}" for recall in recalls] + [f"M0 {y(power)}H{_WIDTH}" for power in decades]
    parts = [f'<path d="{"".join(grid)}" stroke="#ddd"/>', _text(_WIDTH / 2, -8, name)]
    parts += [_text(x(recall), _HEIGHT + 14, f"{recall:g}") for recall in recalls]
    parts += [_text(-5, y(power) + 4, f"{10 ** power:,}", "end") for power in decades]
    for colour, line in reversed(lines.items()):
        points = [f"{x(search.recall)} {y(math.log10(search.rate))}" for search in line]
        if points:
            parts.append(f'<path d="M{"L".join(points)}" stroke="{colour}" stroke-width="1.5" fill="none"/>'
                         f'<path d="M{"h0M".join(points)}h0" stroke="{colour}" stroke-width="5"/>')
    return parts


def draw(measured: dict[str, Results], file: Path) -> None:
    width, height = _COLUMNS * _CELL_WIDTH, _LEGEND_HEIGHT + math.ceil(len(measured) / _COLUMNS) * _CELL_HEIGHT
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
             'font-family="sans-serif" font-size="11" stroke-linecap="round">',
             '<rect width="100%" height="100%" fill="white"/>',
             _text(width / 2, 18, "Queries per CPU second against recall, one query at a time")]
    for place, (label, (colour, _)) in enumerate(_LINES.items()):
        left, top = _LEFT + place % 5 * 170, 42 + place // 5 * 18
        parts += [f'<path d="M{left} {top}h18" stroke="{colour}" stroke-width="4"/>',
                  _text(left + 25, top + 4, label, "start")]
    for place, (name, results) in enumerate(measured.items()):
        row, column = divmod(place, _COLUMNS)
        left, top = column * _CELL_WIDTH + _LEFT, _LEGEND_HEIGHT + row * _CELL_HEIGHT + _TOP
        parts += [f'<g transform="translate({left} {top})">', *_panel(name, results), "</g>"]
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("\n".join([*parts, "</svg>", ""]))
