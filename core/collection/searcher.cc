#include "core/collection/searcher.h"

#include <algorithm>
#include <utility>

#include "core/collection/checks.h"
#include "core/collection/limits.h"
#include "core/runtime/refusal.h"
#include "core/runtime/status_macros.h"
#include "core/sparse/sparse_search.h"

namespace robustnn {
namespace {

// Queries in progress at once. More would share no more work, and hold more memory.
constexpr size_t kRoundQueries = 2048;

// The queries from `first` on, as many as one round takes.
absl::StatusOr<std::vector<Query>> Prepare(VectorsView vectors, size_t first, const ResolvedDistance& distance) {
  std::vector<Query> queries;
  queries.reserve(std::min(kRoundQueries, vectors.count - first));
  for (size_t row = first; row < std::min(first + kRoundQueries, vectors.count); ++row) {
    RETURN_IF_ERROR(CheckQuery(queries.emplace_back(vectors, row, distance), row, vectors.count));
  }
  return queries;
}

// Adds what the hits bring to a reply, which a few bytes of request could otherwise make gigabytes.
absl::Status CountReplyBytes(const TopHits& hits, const SearchOptions& options, size_t& bytes) {
  for (const Hit& hit : hits.unordered()) {
    bytes += hit.points->id(hit.row).size() + (options.with_payload ? hit.points->payloads()[hit.row].size() : 0);
  }
  if (bytes <= limits::kMessageBytes) return absl::OkStatus();
  return Invalid("the ids and payloads of the results take more than {} bytes; ask for fewer at a time",
                 limits::kMessageBytes);
}

// What query `query` leaves out of a segment.
std::span<const uint32_t> HiddenRow(std::span<const Place> hidden, size_t query, size_t segment) {
  if (hidden.empty() || hidden[query].segment != segment || hidden[query].row == kNoRow) return {};
  return {&hidden[query].row, 1};
}

absl::Status Cancelled() { return absl::CancelledError("the search was cancelled"); }

}  // namespace

absl::StatusOr<Demand> Searcher::DemandOf(const SearchOptions& options, size_t batch) const {
  ASSIGN_OR_RETURN(ResolvedDistance distance, Resolve(options.distance, schema_.names, schema_.distance));
  return Demand{std::move(distance), options.limit, options.recall.value_or(kDefaultRecall), batch};
}

// The smallest segment needs the most dropped, and dropping more keeps every other's promise.
absl::StatusOr<ResolvedDistance> Searcher::Bicriteria(const ResolvedDistance& distance,
                                                      const Contents& contents) const {
  size_t smallest = contents.segments.empty() ? 0 : contents.segments[0]->rows();
  for (const auto& segment : contents.segments)
    smallest = segment->sealed() ? std::min(smallest, segment->rows()) : smallest;
  const double budgets = schema_.GuaranteeAt(smallest).budgets;
  absl::StatusOr<ResolvedDistance> stretched = distance.Stretched(budgets);
  if (stretched.ok()) return stretched;
  return Invalid("bicriteria drops {:.1f} times as much, so {}; raise delta or drop less", budgets,
                 std::string(stretched.status().message()));
}

Plan Searcher::PlanFor(const Segment& segment, const RowMask* mask, const SearchOptions& options,
                       const Demand& demand) const {
  if (options.effort) return {.effort = options.effort, .scan = false};
  if (options.exact) return {};
  if (!segment.guaranteed) return segment.PlanFor(demand, mask).plan;
  // The guaranteed index promises nothing about recall, a filter or another distance.
  if (options.recall || options.filter || demand.distance != schema_.distance) return {};
  return {.effort = Effort{.embedding_width = GuaranteedIndex::kWidth}, .scan = false};
}

absl::StatusOr<std::vector<SearchResult>> Searcher::Search(const Contents& contents, VectorsView queries,
                                                           std::span<const Place> hidden, const SearchOptions& options,
                                                           const Cancellation& cancellation) const {
  if (queries.sparse()) return ConcludeSparse(contents, queries, hidden, options, cancellation);
  ASSIGN_OR_RETURN(Demand demand, DemandOf(options, queries.count));
  demand.excludes = options.filter || !hidden.empty();
  ASSIGN_OR_RETURN(const ResolvedDistance ranking,
                   options.bicriteria ? Bicriteria(demand.distance, contents) : demand.distance);
  const Workers::Seat seat(workers_);
  std::vector<SearchResult> results;
  results.reserve(queries.count);
  size_t reply_bytes = 0;
  while (results.size() < queries.count) {
    ASSIGN_OR_RETURN(const std::vector<Query> round, Prepare(queries, results.size(), ranking));
    std::vector<robustnn::Search> searches;
    searches.reserve(round.size());
    for (const Query& query : round)
      searches.push_back({&query, TopHits(demand.limit, options.radius.value_or(kInfinity))});
    Run(contents, searches, hidden.empty() ? hidden : hidden.subspan(results.size()), options, demand, cancellation);
    for (robustnn::Search& search : searches) {
      RETURN_IF_ERROR(CountReplyBytes(search.hits, options, reply_bytes));
      results.push_back(Conclude(std::move(search), options, cancellation));
    }
    if (cancellation.Requested()) return Cancelled();
  }
  return results;
}

void Searcher::Run(const Contents& contents, std::span<robustnn::Search> searches, std::span<const Place> hidden,
                   const SearchOptions& options, const Demand& demand, const Cancellation& cancellation) const {
  // The oldest segments are the largest, and their hits let the rest prune most.
  for (size_t index = 0; index < contents.segments.size(); ++index) {
    const Segment& segment = *contents.segments[index];
    const std::shared_ptr<const RowMask> mask = segment.Matching(options.filter, cancellation);
    if (CountAllowed(mask.get(), segment.rows()) == 0) continue;
    for (size_t i = 0; i < searches.size(); ++i) {
      searches[i].mask = mask.get();
      searches[i].is_probe = purpose_ == Purpose::kMeasuring;
      searches[i].hidden = HiddenRow(hidden, i, index);
    }
    segment.Run(PlanFor(segment, mask.get(), options, demand), searches, {workers_, cancellation});
  }
  Count(searches);
}

absl::Status Searcher::SearchSparse(const Contents& contents, VectorsView queries, std::span<const Place> hidden,
                                    const SearchOptions& options, const Cancellation& cancellation, Take take) const {
  const double missing_gap = options.default_missing_gap.value_or(contents.ratings->scale.missing_gap);
  ASSIGN_OR_RETURN(const ItemDistance distance,
                   ItemDistance::Resolve(schema_.settings.distance, options.distance, missing_gap));
  std::vector<std::shared_ptr<const RowMask>> masks;
  masks.reserve(contents.segments.size());
  for (const auto& segment : contents.segments) masks.push_back(segment->Matching(options.filter, cancellation));
  const Workers::Seat seat(workers_);
  workers_.ForEach(queries.count, [&](size_t row) {
    if (cancellation.Requested()) return;
    const SparseQuery query(DecodeRatings(queries.Bytes(row)), distance, schema_.settings.center);
    robustnn::Search search{&query.query, TopHits(options.limit, options.radius.value_or(kInfinity))};
    search.wants_unseen = options.wants_unseen;
    const size_t segments = query.query.Check().ok() ? masks.size() : 0;
    for (size_t index = 0; index < segments; ++index) {
      search.mask = masks[index].get();
      search.hidden = HiddenRow(hidden, row, index);
      SearchRatings(*contents.segments[index]->points, query.ratings, search, cancellation);
    }
    Count({&search, 1});
    take(row, query, std::move(search));
  });
  return cancellation.Requested() ? Cancelled() : absl::OkStatus();
}

absl::StatusOr<std::vector<SearchResult>> Searcher::ConcludeSparse(const Contents& contents, VectorsView queries,
                                                                   std::span<const Place> hidden,
                                                                   const SearchOptions& options,
                                                                   const Cancellation& cancellation) const {
  std::vector<SearchResult> results(queries.count);
  std::mutex mutex;
  absl::Status status;
  size_t reply_bytes = 0;
  size_t explained = 0;
  const auto conclude = [&](size_t row, const SparseQuery& query, robustnn::Search search) {
    std::unique_lock lock(mutex);
    explained += options.explain ? options.limit * query.ratings.size() : 0;
    // A visitor with nothing to compare has no neighbours, and gets popular items.
    if (!options.wants_unseen) status.Update(CheckQuery(query.query, row, queries.count));
    status.Update(CountReplyBytes(search.hits, options, reply_bytes));
    status.Update(CheckRange("with explain, limit times the ratings of all queries", explained, 0,
                             limits::kExplainedCoordinates));
    if (!status.ok()) return;
    lock.unlock();
    results[row] = Conclude(std::move(search), options, cancellation, query.ratings);
  };
  RETURN_IF_ERROR(SearchSparse(contents, queries, hidden, options, cancellation, conclude));
  RETURN_IF_ERROR(status);
  return results;
}

void Searcher::Count(std::span<const robustnn::Search> searches) const {
  const Clock::time_point now = Clock::now();
  const std::scoped_lock lock(mutex_);
  for (const robustnn::Search& search : searches) evaluations_ += search.evaluations;
  last_search_ = now;
}

Evaluations Searcher::evaluations() const {
  const std::scoped_lock lock(mutex_);
  return evaluations_;
}

Clock::time_point Searcher::last_search() const {
  const std::scoped_lock lock(mutex_);
  return last_search_;
}

}  // namespace robustnn
