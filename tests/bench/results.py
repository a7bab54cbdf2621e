"""What the benchmark's binaries measured on one workload, and how it stands against the targets."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field

WANTED_RECALL = 0.95
STRICT_RECALL = 0.99
ONLINE_RIVALS = ("trimmed scan", "plain scan", "l1", "l2", "trimmed", "faiss-flat", "faiss-l1", "faiss-sq8")
BATCH_RIVALS = ("blas", "faiss-flat batch")
# The only rival on the clean workloads.
STOCK_RIVAL = "hnswlib"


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
    # Every width that a sweep tried, each timed on one pass.
    steps: list[Search] = field(default_factory=list)

    def read(self, lines: Iterable[str]) -> None:
        """Takes in the JSON lines that a binary printed."""
        for record in map(json.loads, lines):
            kind = record.pop("kind")
            if kind == "search":
                self.searches.append(Search(**record))
            elif kind == "step":
                self.steps.append(Search(**record))
            elif kind == "figure":
                self.figures[record["name"]] = record["value"]

    def best(self, *names: str, recall: float = WANTED_RECALL) -> Search | None:
        """The fastest of the named searches to reach the wanted recall, or else the one that came closest."""
        named = [search for search in self.searches if search.name in names]
        return max(named, key=lambda search: (min(search.recall, recall), search.rate)) if named else None

    def speedup(self, ours: str, rivals: Iterable[str], target: float, recall: float = WANTED_RECALL) -> Check | None:
        """Speed counts only at the wanted recall. A rival that fell short of it is credited with the rate it had."""
        mine, theirs = self.best(ours, recall=recall), self.best(*rivals, recall=recall)
        if mine is None or theirs is None:
            return None
        ratio = mine.rate / theirs.rate
        return Check(ratio, mine.recall >= recall and ratio >= target)

    def build_ratio(self, target: float) -> Check | None:
        mine, theirs = self.figures.get("build seconds"), self.figures.get("trimmed build seconds")
        if mine is None or theirs is None:
            return None
        return Check(mine / theirs, mine <= target * theirs)

    def thread_speedup(self, target: float) -> Check | None:
        one, two = self.figures.get("build wall seconds"), self.figures.get("two-thread build wall seconds")
        if one is None or two is None:
            return None
        return Check(one / two, one >= target * two)

    def scanned_bytes_a_second(self) -> float | None:
        """As if one exact search read every code to its end."""
        exact, code_bytes = self.best("exact"), self.figures.get("code bytes")
        return exact.rate * code_bytes if exact and code_bytes else None

    def memory_budget(self) -> float | None:
        if "raw bytes" not in self.figures:
            return None
        return 1.25 * self.figures["raw bytes"] + 1024 * self.figures["points"]

    def memory_share(self) -> Check | None:
        """The share of the budget used, by the larger of the system's count and the engine's own."""
        budget = self.memory_budget()
        if budget is None:
            return None
        used = max(self.figures["resident bytes"], self.figures["described bytes"])
        return Check(used / budget, used <= budget)
