#include "core/collection/recall_audit.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <new>
#include <optional>
#include <random>
#include <tuple>
#include <utility>
#include <vector>

#include "core/collection/searcher.h"
#include "core/collection/segment_list.h"
#include "core/runtime/thread_time.h"

namespace robustnn {
namespace {

using Seconds = std::chrono::duration<double>;

// Any lower, and a busy server's checks would hardly advance.
constexpr int kNiceness = 10;
// A check keeps alive the segments that a merge has replaced.
constexpr std::chrono::seconds kLongestCheck(10);
// Keeps the rest that a tiny share asks for within the clock's range.
constexpr Seconds kLongestRest = std::chrono::hours(24);

std::optional<size_t> AnyApproximate(std::span<const SearchResult> results) {
  std::vector<size_t> rows;
  for (size_t row = 0; row < results.size(); ++row) {
    if (!results[row].exact) rows.push_back(row);
  }
  if (rows.empty()) return std::nullopt;
  std::minstd_rand random(Clock::now().time_since_epoch().count());
  return rows[random() % rows.size()];
}

SearchOptions AsExact(SearchOptions options) {
  options.recall.reset();
  options.effort.reset();
  options.exact = true;
  options.explain = false;
  options.with_payload = false;
  return options;
}

}  // namespace

void RecallTally::Add(size_t expected, size_t found) {
  const std::scoped_lock lock(mutex_);
  ++totals_.checks;
  totals_.expected += expected;
  totals_.found += found;
  recent_.push_back({expected, found});
  if (recent_.size() > kRecentChecks) recent_.pop_front();
}

LiveRecall RecallTally::Read() const {
  const std::scoped_lock lock(mutex_);
  Outcome sum{};
  for (const Outcome& outcome : recent_) sum = {sum.expected + outcome.expected, sum.found + outcome.found};
  LiveRecall recall = totals_;
  if (sum.expected > 0) recall.recent = static_cast<double>(sum.found) / static_cast<double>(sum.expected);
  return recall;
}

// One query and its answer, which outlive the call that they came in.
struct RecallAudit::Sample {
  Sample(const Answered& call, size_t row)
      : segments(call.segments),
        tally(call.tally),
        contents(call.contents),
        query{.type = call.queries.type, .dimension = call.queries.dimension},
        options(AsExact(call.options)) {
    query.Add({}, call.queries.Rows(row, 1), {});
    if (!call.hidden.empty()) hidden.push_back(call.hidden[row]);
    for (const Neighbor& neighbor : call.results[row].neighbors) distances.push_back(neighbor.distance);
  }

  void Check(const std::stop_token& stop) const {
    const Cancellation cancellation(
        [&] { return stop.stop_requested() || segments->closed() || Clock::now() > taken + kLongestCheck; });
    // Not the collection's own, so that the check is not counted as a search, nor paces writers as one does.
    const Searcher searcher(segments->schema(), Workers::Serial(), Searcher::Purpose::kMeasuring);
    const auto exact = searcher.Search(*contents, query.vectors(), hidden, options, cancellation);
    if (!exact.ok()) return;
    const std::vector<Neighbor>& truth = exact->front().neighbors;
    const size_t near = std::ranges::count_if(
        distances, [&](double distance) { return !truth.empty() && distance <= truth.back().distance; });
    tally->Add(truth.size(), std::min(near, truth.size()));
  }

  std::shared_ptr<const SegmentList> segments;
  std::shared_ptr<RecallTally> tally;
  std::shared_ptr<const Contents> contents;
  PointBatch query;
  SearchOptions options;
  std::vector<Place> hidden;
  std::vector<double> distances;
  Clock::time_point taken = Clock::now();
};

RecallAudit::RecallAudit(double share) : wanted_(share > 0) {
  if (share > 0) thread_ = std::jthread([this, share](const std::stop_token& stop) { Run(share, stop); });
}

RecallAudit::~RecallAudit() = default;

void RecallAudit::Offer(const Answered& call) {
  const std::optional<size_t> row = wanted() ? AnyApproximate(call.results) : std::nullopt;
  if (!row) return;
  auto sample = std::make_unique<Sample>(call, *row);
  {
    const std::scoped_lock lock(mutex_);
    if (!wanted_.exchange(false)) return;
    sample_ = std::move(sample);
  }
  offered_.notify_one();
}

std::unique_ptr<RecallAudit::Sample> RecallAudit::AwaitSample(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  offered_.wait(lock, stop, [&] { return sample_ != nullptr; });
  return std::move(sample_);
}

void RecallAudit::Run(double share, const std::stop_token& stop) {
  // On Linux this is a property of the thread.
  std::ignore = nice(kNiceness);
  Seconds charged(ThreadSeconds());
  while (std::unique_ptr<Sample> sample = AwaitSample(stop)) {
    try {
      sample->Check(stop);
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): a check is not worth ending the process.
    }
    sample.reset();
    const Seconds before = std::exchange(charged, Seconds(ThreadSeconds()));
    const Seconds rest = std::min((charged - before) * (1 - share) / share, kLongestRest);
    std::unique_lock lock(mutex_);
    offered_.wait_for(lock, stop, rest, [] { return false; });
    wanted_ = true;
  }
}

}  // namespace robustnn
