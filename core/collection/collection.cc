#include "core/collection/collection.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "core/collection/checks.h"
#include "core/collection/limits.h"
#include "core/runtime/refusal.h"
#include "core/runtime/status_macros.h"

namespace robustnn {
namespace {

// Queries in progress at once. More would share no more work, and hold more memory.
constexpr size_t kRoundQueries = 2048;

CollectionSettings WithDefaults(CollectionSettings settings, const ResolvedDistance& resolved) {
  Distance& distance = settings.distance;
  distance.p = resolved.p;
  if (resolved.costs) distance.budget = resolved.costs->given_budget();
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

// The queries from `first` on, as many as one round takes.
absl::StatusOr<std::vector<Query>> Prepare(VectorsView vectors, size_t first, const ResolvedDistance& distance) {
  std::vector<Query> queries;
  queries.reserve(std::min(kRoundQueries, vectors.count - first));
  for (size_t row = first; row < std::min(first + kRoundQueries, vectors.count); ++row) {
    RETURN_IF_ERROR(CheckQuery(queries.emplace_back(vectors, row, distance), row, vectors.count));
  }
  return queries;
}

}  // namespace

Collection::Collection(std::string name, const CollectionSettings& settings, CoordinateNames names,
                       ResolvedDistance distance, std::shared_ptr<Engine> engine)
    : name_(std::move(name)),
      names_(std::move(names)),
      distance_(std::move(distance)),
      settings_(WithDefaults(settings, distance_)),
      engine_(std::move(engine)),
      segments_(std::make_shared<SegmentList>(settings, distance_, engine_->options.times)) {}

absl::StatusOr<std::shared_ptr<Collection>> Collection::Create(const std::string& name,
                                                               const CollectionSettings& settings,
                                                               const std::shared_ptr<Engine>& engine) {
  RETURN_IF_ERROR(CheckSettings(settings));
  ASSIGN_OR_RETURN(CoordinateNames names, CoordinateNames::Create(settings.dimension, settings.coordinate_names));
  ASSIGN_OR_RETURN(ResolvedDistance distance, Resolve(settings.distance, names));
  std::shared_ptr<Collection> collection(new Collection(name, settings, std::move(names), std::move(distance), engine));
  RETURN_IF_ERROR(collection->CheckRoomFor(settings.expected_points));
  return collection;
}

Guarantee Collection::GuaranteeAt(size_t points) const {
  return GuaranteeFor(std::max(points, kFewestIndexedPoints), settings_.dimension, distance_, settings_.delta,
                      settings_.epsilon);
}

absl::Status Collection::CheckRoomFor(size_t points) const {
  if (points > limits::kPoints) {
    return absl::ResourceExhaustedError(fmt::format("a collection holds at most {} points", limits::kPoints));
  }
  if (settings_.profile != Profile::kGuaranteed) return absl::OkStatus();
  const Guarantee guarantee = GuaranteeAt(points);
  // A merge builds the new index before it frees the old.
  if (guarantee.memory_bytes <= engine_->options.memory_bytes / 2) return absl::OkStatus();
  constexpr double kGibibyte = 1 << 30;
  return absl::ResourceExhaustedError(fmt::format(
      "the guaranteed profile needs {} embeddings and about {:.2f} GiB of memory for {} points, and twice that while "
      "merging, but the server has {:.2f} GiB; lower delta, raise epsilon or use the fast profile",
      guarantee.embeddings, static_cast<double>(guarantee.memory_bytes) / kGibibyte, guarantee.points,
      static_cast<double>(engine_->options.memory_bytes) / kGibibyte));
}

absl::Status Collection::Add(std::vector<std::string> ids, VectorsView vectors) {
  RETURN_IF_ERROR(CheckPoints(ids, vectors, settings_));
  RETURN_IF_ERROR(CheckDistinct(ids));
  PointSet points(settings_.element_type, ids, vectors, distance_);

  const std::scoped_lock lock(ids_mutex_);
  RETURN_IF_ERROR(CheckRoomFor(ids_.size() + ids.size()));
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
  engine_->indexer.Watch(segments_);
  return absl::OkStatus();
}

absl::StatusOr<Demand> Collection::DemandOf(const SearchOptions& options, size_t batch) const {
  ASSIGN_OR_RETURN(ResolvedDistance distance, Resolve(options.distance, names_, distance_));
  return Demand{std::move(distance), options.limit, options.recall.value_or(kDefaultRecall), batch};
}

// The smallest segment needs the most dropped, and dropping more keeps every other's promise.
absl::StatusOr<ResolvedDistance> Collection::Bicriteria(const ResolvedDistance& distance,
                                                        const Snapshot& snapshot) const {
  size_t smallest = snapshot.segments.empty() ? 0 : snapshot.segments[0]->size();
  for (const auto& segment : snapshot.segments)
    smallest = segment->sealed() ? std::min(smallest, segment->size()) : smallest;
  const double budgets = GuaranteeAt(smallest).budgets;
  absl::StatusOr<ResolvedDistance> stretched = distance.Stretched(budgets);
  if (stretched.ok()) return stretched;
  return Invalid("bicriteria drops {:.1f} times as much, so {}; raise delta or drop less", budgets,
                 std::string(stretched.status().message()));
}

Plan Collection::PlanFor(const Segment& segment, const SearchOptions& options, const Demand& demand) const {
  if (options.effort) return {.effort = options.effort, .scan = false};
  if (options.exact) return {};
  if (!segment.guaranteed) return segment.PlanFor(demand).plan;
  // The guaranteed index promises nothing about recall, or about another distance.
  if (options.recall || demand.distance != distance_) return {};
  return {.effort = Effort{.embedding_width = GuaranteedIndex::kWidth}, .scan = false};
}

absl::StatusOr<std::vector<SearchResult>> Collection::Search(VectorsView queries, const SearchOptions& options,
                                                             const Cancellation& cancellation) const {
  RETURN_IF_ERROR(CheckSearch(queries, options, settings_));
  ASSIGN_OR_RETURN(const Demand demand, DemandOf(options, queries.count));
  const Workers::Seat seat(engine_->workers);
  const std::shared_ptr<const Snapshot> snapshot = segments_->snapshot();
  ASSIGN_OR_RETURN(const ResolvedDistance ranking,
                   options.bicriteria ? Bicriteria(demand.distance, *snapshot) : demand.distance);
  std::vector<SearchResult> results;
  results.reserve(queries.count);
  while (results.size() < queries.count) {
    ASSIGN_OR_RETURN(const std::vector<Query> round, Prepare(queries, results.size(), ranking));
    SearchSnapshot(*snapshot, round, options, demand, cancellation, results);
    if (cancellation.Requested()) return absl::CancelledError("the search was cancelled");
  }
  return results;
}

void Collection::SearchSnapshot(const Snapshot& snapshot, std::span<const Query> queries, const SearchOptions& options,
                                const Demand& demand, const Cancellation& cancellation,
                                std::vector<SearchResult>& results) const {
  std::vector<robustnn::Search> searches;
  searches.reserve(queries.size());
  for (const Query& query : queries)
    searches.push_back({&query, TopHits(demand.limit, options.radius.value_or(kInfinity))});
  // The oldest segments are the largest, and their hits let the rest prune most.
  for (const std::shared_ptr<const Segment>& segment : snapshot.segments) {
    segment->Run(PlanFor(*segment, options, demand), searches, {engine_->workers, cancellation});
  }
  Evaluations evaluations;
  for (robustnn::Search& search : searches) {
    evaluations += search.evaluations;
    results.push_back(Conclude(std::move(search), options.explain, cancellation));
  }
  const std::scoped_lock lock(evaluations_mutex_);
  evaluations_ += evaluations;
}

absl::StatusOr<std::vector<TunedSegment>> Collection::Tune(VectorsView queries, const SearchOptions& options,
                                                           const Cancellation& cancellation) {
  RETURN_IF_ERROR(CheckTune(queries, options, settings_));
  ASSIGN_OR_RETURN(const Demand demand, DemandOf(options, 1));
  for (size_t first = 0; first < queries.count; first += kRoundQueries) {
    RETURN_IF_ERROR(Prepare(queries, first, demand.distance).status());
  }
  const Workers::Seat seat(engine_->workers);
  auto report = segments_->Tune(std::make_shared<Tuning>(queries, demand), {engine_->workers, cancellation});
  if (!report) return absl::CancelledError("the tuning was cancelled");
  return *std::move(report);
}

CollectionInfo Collection::Describe() const {
  // In this order, a build that is reported finished is in the snapshot.
  IndexingState state = segments_->indexing();
  const std::shared_ptr<const Snapshot> snapshot = segments_->snapshot();
  CollectionInfo info{.name = name_,
                      .settings = settings_,
                      .ignore = distance_.ignore,
                      .memory_bytes = ids_bytes_,
                      .indexing = state.indexing,
                      .indexing_progress = state.progress,
                      .indexing_error = std::move(state.error)};
  for (const auto& tuning : snapshot->tunings) info.memory_bytes += tuning->MemoryBytes();
  for (const auto& segment : snapshot->segments) {
    info.points += segment->size();
    info.memory_bytes += segment->MemoryBytes();
    if (!segment->sealed()) continue;
    ++info.segments;
    info.indexed_points += segment->size();
    info.embeddings += segment->embeddings();
  }
  if (settings_.profile == Profile::kGuaranteed)
    info.guarantee = GuaranteeAt(std::max(info.points, settings_.expected_points));
  const std::scoped_lock lock(evaluations_mutex_);
  info.evaluations = evaluations_;
  return info;
}

}  // namespace robustnn
