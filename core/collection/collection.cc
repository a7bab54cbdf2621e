#include "core/collection/collection.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "core/collection/checks.h"
#include "core/collection/limits.h"
#include "core/runtime/status_macros.h"

namespace robustnn {
namespace {

// Queries in progress at once. More would share no more work, and hold more memory.
constexpr size_t kRoundQueries = 2048;

CollectionSettings WithDefaults(CollectionSettings settings, const ResolvedDistance& resolved) {
  settings.distance = Override({.p = resolved.p, .ignore = resolved.ignore}, settings.distance);
  return settings;
}

absl::Status CheckDistinct(std::span<const std::string> ids) {
  absl::flat_hash_set<absl::string_view> seen(ids.size());
  for (const std::string& id : ids) {
    if (!seen.insert(id).second) {
      return absl::InvalidArgumentError(fmt::format("the id {} stands twice in the batch", Quoted(id)));
    }
  }
  return absl::OkStatus();
}

SearchResult Conclude(robustnn::Search search) {
  SearchResult result{.exact = search.exact, .ignore = search.query->distance().ignore};
  const std::vector<Hit> hits = std::move(search.hits).Sorted();
  result.neighbors.reserve(hits.size());
  for (const Hit& hit : hits) result.neighbors.push_back({*hit.id, hit.score.distance});
  return result;
}

}  // namespace

Collection::Collection(std::string name, const CollectionSettings& settings, std::shared_ptr<EngineThreads> threads,
                       const MergeTimes& times)
    : name_(std::move(name)),
      distance_(Resolve(settings.distance, settings.dimension).value()),
      settings_(WithDefaults(settings, distance_)),
      threads_(std::move(threads)),
      segments_(std::make_shared<SegmentList>(distance_, settings.delta, times)) {}

absl::Status Collection::Add(std::vector<std::string> ids, VectorsView vectors) {
  RETURN_IF_ERROR(CheckPoints(ids, vectors, settings_));
  RETURN_IF_ERROR(CheckDistinct(ids));
  PointSet points(settings_.element_type, ids, vectors, distance_);

  const std::scoped_lock lock(ids_mutex_);
  if (ids_.size() + ids.size() > limits::kPoints) {
    return absl::ResourceExhaustedError(fmt::format("a collection holds at most {} points", limits::kPoints));
  }
  size_t claimed = 0;
  absl::Cleanup release = [&] {
    for (const std::string& id : std::span(ids).first(claimed)) ids_.erase(id);
  };
  for (; claimed < ids.size(); ++claimed) {
    if (!ids_.insert(ids[claimed]).second) {
      return absl::AlreadyExistsError(
          fmt::format("collection {} already has a point with the id {}", Quoted(name_), Quoted(ids[claimed])));
    }
  }
  segments_->Append(std::move(points));
  std::move(release).Cancel();
  ids_bytes_ = ids_.capacity() * (sizeof(std::string) + 1);
  threads_->indexer.Watch(segments_);
  return absl::OkStatus();
}

absl::StatusOr<Demand> Collection::DemandOf(const SearchOptions& options, size_t batch) const {
  ASSIGN_OR_RETURN(const ResolvedDistance distance,
                   Resolve(Override(settings_.distance, options.distance), settings_.dimension));
  return Demand{distance, options.limit, options.recall.value_or(kDefaultRecall), batch};
}

absl::StatusOr<std::vector<SearchResult>> Collection::Search(VectorsView queries, const SearchOptions& options,
                                                             const Cancellation& cancellation) const {
  RETURN_IF_ERROR(CheckSearch(queries, options, settings_.dimension));
  ASSIGN_OR_RETURN(const Demand demand, DemandOf(options, queries.count));
  const Workers::Seat seat(threads_->workers);
  const std::shared_ptr<const Snapshot> snapshot = segments_->snapshot();
  std::vector<SearchResult> results;
  results.reserve(queries.count);
  for (size_t first = 0; first < queries.count; first += kRoundQueries) {
    const VectorsView round = queries.Rows(first, std::min(kRoundQueries, queries.count - first));
    SearchSnapshot(*snapshot, round, options, demand, cancellation, results);
    if (cancellation.Requested()) return absl::CancelledError("the search was cancelled");
  }
  return results;
}

void Collection::SearchSnapshot(const Snapshot& snapshot, VectorsView queries, const SearchOptions& options,
                                const Demand& demand, const Cancellation& cancellation,
                                std::vector<SearchResult>& results) const {
  std::vector<Query> prepared;
  std::vector<robustnn::Search> searches;
  prepared.reserve(queries.count);
  searches.reserve(queries.count);
  for (size_t row = 0; row < queries.count; ++row) {
    searches.push_back({&prepared.emplace_back(queries, row, demand.distance), TopHits(demand.limit)});
  }
  // The oldest segments are the largest, and their hits let the rest prune most.
  for (const std::shared_ptr<const Segment>& segment : snapshot.segments) {
    Plan plan{.effort = options.effort, .scan = !options.effort};
    if (!options.exact && !options.effort) plan = segment->PlanFor(demand).plan;
    segment->Run(plan, searches, {threads_->workers, cancellation});
  }
  Evaluations evaluations;
  for (robustnn::Search& search : searches) {
    evaluations += search.evaluations;
    results.push_back(Conclude(std::move(search)));
  }
  const std::scoped_lock lock(evaluations_mutex_);
  evaluations_ += evaluations;
}

absl::StatusOr<std::vector<TunedSegment>> Collection::Tune(VectorsView queries, const SearchOptions& options,
                                                           const Cancellation& cancellation) {
  RETURN_IF_ERROR(CheckTune(queries, options, settings_.dimension));
  ASSIGN_OR_RETURN(const Demand demand, DemandOf(options, 1));
  const Workers::Seat seat(threads_->workers);
  auto report = segments_->Tune(std::make_shared<Tuning>(queries, demand), {threads_->workers, cancellation});
  if (!report) return absl::CancelledError("the tuning was cancelled");
  return *std::move(report);
}

CollectionInfo Collection::Describe() const {
  // In this order, a build that is reported finished is in the snapshot.
  IndexingState state = segments_->indexing();
  const std::shared_ptr<const Snapshot> snapshot = segments_->snapshot();
  CollectionInfo info{.name = name_,
                      .settings = settings_,
                      .memory_bytes = ids_bytes_,
                      .indexing = state.indexing,
                      .indexing_progress = state.progress,
                      .indexing_error = std::move(state.error)};
  for (const auto& tuning : snapshot->tunings) info.memory_bytes += tuning->MemoryBytes();
  for (const auto& segment : snapshot->segments) {
    info.points += segment->size();
    info.memory_bytes += segment->MemoryBytes();
    if (!segment->index) continue;
    ++info.segments;
    info.indexed_points += segment->size();
    info.embeddings += segment->index->embeddings.size();
  }
  const std::scoped_lock lock(evaluations_mutex_);
  info.evaluations = evaluations_;
  return info;
}

}  // namespace robustnn
