"""What the benchmark's binaries measured on one workload, and how it stands against the targets."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field

WANTED_RECALL = 0.95
ONLINE_RIVALS = ("trimmed scan", "plain scan", "l1", "l2", "trimmed")


@dataclass(frozen=True)
class Search:
    name: str
    setting: str
    recall: float
    # Queries per CPU second.
    rate: float

    @property
    def reached(self) -> bool:
        return self.recall >= WANTED_RECALL


@dataclass(frozen=True)
class Check:
    """A figure and whether it meets its target."""

    value: float
    met: bool


@dataclass
class Results:
    """Anything that was not measured comes back as None."""

    searches: list[Search] = field(default_factory=list)
    figures: dict[str, float] = field(default_factory=dict)

    def read(self, lines: Iterable[str]) -> None:
        """Takes in the JSON lines that a binary printed."""
        for record in map(json.loads, lines):
            kind = record.pop("kind")
            if kind == "search":
                self.searches.append(Search(**record))
            elif kind == "figure":
                self.figures[record["name"]] = record["value"]

    def best(self, *names: str) -> Search | None:
        """The fastest of the named searches to reach the wanted recall, or else the one that came closest."""
        named = [search for search in self.searches if search.name in names]
        return max(named, key=lambda search: (min(search.recall, WANTED_RECALL), search.rate)) if named else None

    def speedup(self, ours: str, rivals: Iterable[str], target: float) -> Check | None:
        """Speed counts only at the wanted recall. A rival that fell short of it is credited with the rate it had."""
        mine, theirs = self.best(ours), self.best(*rivals)
        if mine is None or theirs is None:
            return None
        ratio = mine.rate / theirs.rate
        return Check(ratio, mine.reached and ratio >= target)

    def build_ratio(self, target: float) -> Check | None:
        mine, theirs = self.figures.get("build seconds"), self.figures.get("trimmed build seconds")
        if mine is None or theirs is None:
            return None
        return Check(mine / theirs, mine <= target * theirs)

    def memory_budget(self) -> float | None:
        if "raw bytes" not in self.figures:
            return None
        return 1.25 * self.figures["raw bytes"] + 1200 * self.figures["points"]

    def memory_share(self) -> Check | None:
        """The share of the budget used, by the larger of the system's count and the engine's own."""
        budget = self.memory_budget()
        if budget is None:
            return None
        used = max(self.figures["resident bytes"], self.figures["described bytes"])
        return Check(used / budget, used <= budget)
