#include "core/index/trial.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <ranges>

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

Plan Trial::Fitted(Plan plan) const {
  plan.most_missing = std::min(plan.most_missing, most_missing_);
  return plan;
}

double Trial::RunSome(const Plan& plan, absl::FunctionRef<bool(size_t)> chosen) {
  constexpr size_t kPiece = 32;
  std::atomic<double> seconds = 0;
  execution_.workers.ForEachRange(probes_.size(), kPiece, [&](size_t first, size_t end) {
    const double start = ThreadSeconds();
    for (size_t i = first; i < end && !cancelled(); ++i) {
      if (chosen(i)) outcomes_[i] = Run(plan, *probes_[i]);
    }
    seconds += ThreadSeconds() - start;
  });
  return seconds;
}

void Trial::SetRecalls(size_t stride, MeasuredPlan& measured) const {
  measured.recall = measured.assured_recall = 1;
  size_t next = 0;
  size_t end = 0;
  for (const Probes& kind : kinds_) {
    std::vector<Outcome> some;
    for (end += kind.size(); next < end; next += stride) some.push_back(outcomes_[next]);
    Include(some, limit_, measured);
  }
}

MeasuredPlan Trial::MeasureEvery(const Plan& plan, size_t stride) {
  const double seconds = RunSome(plan, [&](size_t i) { return i % stride == 0; });
  double count = 0;
  double scanned = 0;
  for (size_t i = 0; i < outcomes_.size(); i += stride, ++count) scanned += outcomes_[i].reach == kScanned ? 1 : 0;
  MeasuredPlan measured{
      .plan = plan, .seconds = (seconds + (scanned * scan_seconds_)) / count, .scanned = scanned / count};
  SetRecalls(stride, measured);
  return measured;
}

MeasuredPlan Trial::Measure(const Plan& plan) { return MeasureEvery(Fitted(plan), 1); }

MeasuredPlan Trial::MeasureRung(const Effort& effort, double least_recall, double most_seconds, Ladder& ladder) {
  constexpr size_t kSample = 200;
  constexpr double kMostLost = 0.001;
  // Every kind has a probe in the sample.
  const size_t stride = std::clamp<size_t>(probes_.size() / kSample, 1,
                                           std::ranges::min(std::views::transform(kinds_, std::ranges::size)));
  const Plan plan = Fitted({.effort = effort, .scan = false});
  MeasuredPlan measured = MeasureEvery(plan, stride);
  if (measured.recall < least_recall || measured.seconds > most_seconds) return measured;

  ladder.resize(probes_.size(), kInfinity);
  // Among clusters a wider walk may take another path, and lose what a narrower one found.
  double lost = 0;
  for (size_t i = 0; i < ladder.size(); i += stride)
    lost += ladder[i] <= effort.walk_margin ? 1 - outcomes_[i].recall : 0;
  if (lost > kMostLost * kSample) std::ranges::fill(ladder, kInfinity);
  RunSome(plan, [&](size_t i) { return i % stride != 0 && ladder[i] > effort.walk_margin; });
  for (size_t i = 0; i < ladder.size(); ++i) {
    if (i % stride != 0 && ladder[i] <= effort.walk_margin) outcomes_[i].recall = 1;
    // A wider walk may be trusted where this one gave way to the scan.
    if (outcomes_[i].recall == 1 && outcomes_[i].reach != kScanned) ladder[i] = std::min(ladder[i], effort.walk_margin);
  }
  SetRecalls(1, measured);
  return measured;
}

}  // namespace robustnn
