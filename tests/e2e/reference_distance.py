"""The distance of docs/concepts.md, written to be read rather than to be fast. Options are assumed valid."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

Vector = Sequence[float]
COST_UNIT = 1_000_000


@dataclass(frozen=True)
class Reference:
    """A distance with every default filled in. `ignore` is 0 if there are costs."""

    weights: Vector
    p: float = 1
    ignore: int = 0
    costs: Vector | None = None
    budget: float = 1
    missing_gap: float | None = None
    min_overlap: float = 0.5

    def distance(self, query: Vector, point: Vector) -> float:
        """Infinity if the point cannot be a result."""
        gaps = self.gaps(query, point)
        choices = ([gap for i, gap in gaps.items() if i not in dropped] for dropped in self._choices(gaps))
        return self.of_kept(query, point, min(choices, key=lambda kept: (self._norm(kept), len(kept))))

    def of_kept(self, query: Vector, point: Vector, kept: Vector) -> float:
        """The distance, given the gaps that are not dropped."""
        usable, shared = len(self.usable(query)), len(self.shared(query, point))
        if not kept or not shared:
            return math.inf
        if self.missing_gap is not None:
            return self._norm(kept)
        if shared - self.ignore < self.min_overlap * (usable - self.ignore) - 1e-9:
            return math.inf
        active = sum(weight > 0 for weight in self.weights)
        scale = math.pow((active - self.ignore) / (shared - self.ignore), 1 / self.p)
        handicap = math.pow(usable / shared, 0.25) if self.ignore > 0 or self.costs is not None else 1
        return self._norm(kept) * scale * handicap

    def usable(self, query: Vector) -> list[int]:
        return [i for i, weight in enumerate(self.weights) if weight > 0 and not math.isnan(query[i])]

    def shared(self, query: Vector, point: Vector) -> list[int]:
        return [i for i in self.usable(query) if not math.isnan(point[i])]

    def gaps(self, query: Vector, point: Vector) -> dict[int, float]:
        gaps = {i: self.weights[i] * _gap(query[i], point[i]) for i in self.shared(query, point)}
        if self.missing_gap is None:
            return gaps
        return {i: gaps.get(i, self.missing_gap) for i in self.usable(query)}

    def may_drop(self, coordinates: Sequence[int]) -> bool:
        if self.costs is None:
            return len(coordinates) <= self.ignore
        price = sum(math.floor(self.costs[i] * COST_UNIT + 1e-3) for i in coordinates)
        return price <= round(self.budget * COST_UNIT)

    def refuses(self, query: Vector) -> bool:
        """Whether the query could drop every usable coordinate, or cannot drop its own infinities."""
        usable = self.usable(query)
        return self.may_drop(usable) or not self.may_drop([i for i in usable if math.isinf(query[i])])

    def _choices(self, gaps: dict[int, float]) -> Iterable[Sequence[int]]:
        if self.costs is None:
            return [sorted(gaps, key=lambda i: -gaps[i])[:self.ignore]]
        return filter(self.may_drop, _subsets(list(gaps)))

    def _norm(self, gaps: Vector) -> float:
        largest = max(gaps, default=0)
        if largest in (0, math.inf):
            return largest
        return largest * math.pow(math.fsum((gap / largest) ** self.p for gap in gaps), 1 / self.p)


def _gap(a: float, b: float) -> float:
    return math.inf if math.isinf(a) or math.isinf(b) else abs(a - b)


def _subsets(items: Sequence[int]) -> Iterator[Sequence[int]]:
    for size in range(len(items) + 1):
        yield from itertools.combinations(items, size)
