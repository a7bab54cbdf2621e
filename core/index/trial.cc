#include "core/index/trial.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>

#include "core/index/index_search.h"
#include "core/index/scan.h"
#include "core/runtime/thread_time.h"

namespace robustnn {
namespace {

constexpr double kScanned = std::numeric_limits<double>::infinity();

std::vector<const Probe*> Flatten(std::span<const Probes> kinds) {
  std::vector<const Probe*> probes;
  for (const Probes& kind : kinds) {
    for (const Probe& probe : kind) probes.push_back(&probe);
  }
  return probes;
}

// A little more than nine probes in ten lack.
size_t UsualMostMissing(std::vector<const Probe*> probes) {
  std::ranges::sort(probes, {}, [](const Probe* probe) { return probe->query.missing(); });
  return probes[probes.size() * 9 / 10]->query.missing() * 5 / 4;
}

// Lowers the recalls of `measured` to those of one kind of probe. The assured one lies three
// standard errors below the mean, and one imagined miss keeps a flawless sample from assuring 1.
void Include(std::span<const Outcome> kind, uint32_t limit, MeasuredPlan& measured) {
  constexpr double kErrors = 3;
  const auto count = static_cast<double>(kind.size());
  double misses = 0;
  double squares = 1.0 / limit;
  for (const Outcome& outcome : kind) {
    misses += 1 - outcome.recall;
    squares += (1 - outcome.recall) * (1 - outcome.recall);
  }
  const double error = std::sqrt(squares - (misses * misses / count)) / count;
  const double recall = 1 - (misses / count);
  measured.recall = std::min(measured.recall, recall);
  measured.assured_recall = std::min(measured.assured_recall, recall - (kErrors * error));
}

}  // namespace

Trial::Trial(const PointSet& points, const SegmentIndex& index, std::span<const Probes> kinds, uint32_t limit,
             const Execution& execution)
    : points_(points),
      index_(index),
      kinds_(kinds),
      limit_(limit),
      execution_(execution),
      probes_(Flatten(kinds)),
      outcomes_(probes_.size()),
      most_missing_(UsualMostMissing(probes_)),
      scan_seconds_(TimeScan(16, 1)),
      shared_scan_seconds_(TimeScan(64, 64)) {}

double Trial::TimeScan(size_t queries, size_t together) const {
  std::vector<Search> searches;
  for (size_t i = 0; i < queries; ++i) {
    const Probe& probe = *probes_[i * probes_.size() / queries];
    searches.push_back({&probe.query, TopHits(limit_), probe.hidden, true});
  }
  const std::vector<Search*> pointers = Pointers(searches);
  const double start = ThreadSeconds();
  for (size_t first = 0; first < queries; first += together) {
    Scan(points_, std::span(pointers).subspan(first, together), {Workers::Serial(), execution_.cancellation});
  }
  return (ThreadSeconds() - start) / static_cast<double>(queries);
}

Outcome Trial::Run(const Plan& plan, const Probe& probe) const {
  Search search{&probe.query, TopHits(limit_), probe.hidden, true};
  if (!SearchIndex(points_, index_, plan, search, {Workers::Serial(), execution_.cancellation})) {
    return {.recall = 1, .reach = kScanned};
  }
  // Any point that ties with the last true one is as good.
  const size_t wanted = std::min<size_t>(limit_, probe.truth.size());
  const Score& last = probe.truth[wanted - 1];
  const auto found = std::ranges::count_if(search.hits.unordered(), [&](const Hit& hit) {
    return std::tie(hit.score.distance, hit.score.untrimmed) <= std::tie(last.distance, last.untrimmed);
  });
  return {.recall = static_cast<double>(found) / static_cast<double>(wanted),
          .reach = std::min(search.hits.reach(), std::numeric_limits<double>::max())};
}

MeasuredPlan Trial::Measure(Plan plan) {
  constexpr size_t kPiece = 32;
  plan.most_missing = std::min(plan.most_missing, most_missing_);
  std::atomic<double> seconds = 0;
  execution_.workers.ForEachRange(probes_.size(), kPiece, [&](size_t first, size_t end) {
    const double start = ThreadSeconds();
    for (size_t i = first; i < end && !cancelled(); ++i) outcomes_[i] = Run(plan, *probes_[i]);
    seconds += ThreadSeconds() - start;
  });
  const auto count = static_cast<double>(probes_.size());
  const double scanned = static_cast<double>(std::ranges::count(outcomes_, kScanned, &Outcome::reach)) / count;
  MeasuredPlan measured{.plan = plan, .seconds = (seconds / count) + (scanned * scan_seconds_), .scanned = scanned};
  size_t first = 0;
  for (const Probes& kind : kinds_) {
    Include(std::span(outcomes_).subspan(first, kind.size()), limit_, measured);
    first += kind.size();
  }
  return measured;
}

}  // namespace robustnn
