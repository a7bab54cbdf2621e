#include "server/wire_search.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "core/collection/limits.h"
#include "core/index/plan.h"
#include "core/runtime/status_macros.h"
#include "server/wire_distance.h"
#include "server/wire_payload.h"

namespace robustnn::server {
namespace {

// One result, in the engine and then in the reply.
constexpr size_t kResultBytes = 256;
// One dropped coordinate in a reply, as an object and then encoded, beside its name.
constexpr size_t kDroppedBytes = 96;

Effort ReadEffort(const v1::Effort& effort) {
  Effort read;
  if (effort.has_embeddings()) read.embeddings = effort.embeddings();
  if (effort.has_embedding_width()) read.embedding_width = effort.embedding_width();
  if (effort.has_walk_width()) read.walk_width = effort.walk_width();
  if (effort.has_walk_margin()) read.walk_margin = effort.walk_margin();
  if (effort.has_stop_distance()) read.stop_distance = effort.stop_distance();
  return read;
}

void WriteEffort(const Effort& effort, v1::Effort& out) {
  if (effort.embeddings != Effort::kAllEmbeddings) out.set_embeddings(effort.embeddings);
  out.set_embedding_width(effort.embedding_width);
  out.set_walk_width(effort.walk_width);
  out.set_walk_margin(effort.walk_margin);
  if (effort.stop_distance) out.set_stop_distance(*effort.stop_distance);
}

void WritePlan(const MeasuredPlan& measured, v1::MeasuredPlan& out) {
  if (measured.plan.effort) WriteEffort(*measured.plan.effort, *out.mutable_effort());
  out.set_scan(measured.plan.scan);
  out.set_recall(measured.recall);
  out.set_seconds(measured.seconds);
}

absl::Status WriteExplanation(const Neighbor& neighbor, std::span<const std::string> names, Pass& pass,
                              v1::Explanation& out) {
  for (const DroppedCoordinate& dropped : neighbor.dropped) {
    RETURN_IF_ERROR(pass.Take(kDroppedBytes + (names.empty() ? 0 : 2 * names[dropped.coordinate].capacity())));
    v1::DroppedCoordinate& written = *out.add_dropped();
    written.set_coordinate(dropped.coordinate);
    if (!names.empty()) written.set_name(names[dropped.coordinate]);
    written.set_gap(dropped.gap);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<SearchOptions> ReadSearchOptions(const v1::SearchOptions& options) {
  SearchOptions read{.distance = ReadDistance(options.distance()),
                     .exact = options.exact(),
                     .explain = options.explain(),
                     .bicriteria = options.bicriteria(),
                     .with_payload = options.with_payload()};
  if (options.has_limit()) read.limit = options.limit();
  if (options.has_recall()) read.recall = options.recall();
  if (options.has_effort()) read.effort = ReadEffort(options.effort());
  if (options.has_radius()) read.radius = options.radius();
  ASSIGN_OR_RETURN(read.filter, FilterOf(options));
  return read;
}

// Capped at what the engine allows, so that it is the one to refuse more.
absl::Status TakeRoomForResults(size_t queries, const SearchOptions& options, size_t dimension, Pass& pass) {
  const size_t results = std::min(queries * std::min<size_t>(options.limit, limits::kLimit), limits::kBatchResults);
  const size_t explained = options.explain ? std::min(results * dimension, limits::kExplainedCoordinates) : 0;
  return pass.Take(results * kResultBytes + explained * sizeof(DroppedCoordinate));
}

absl::Status WriteResult(SearchResult result, const ResultExtras& extras, Pass& pass, v1::SearchResponse& out) {
  out.mutable_neighbors()->Reserve(static_cast<int>(result.neighbors.size()));
  for (Neighbor& neighbor : result.neighbors) {
    RETURN_IF_ERROR(pass.Take(2 * neighbor.id.size()));
    v1::Neighbor& written = *out.add_neighbors();
    written.set_id(std::move(neighbor.id));
    written.set_distance(neighbor.distance);
    written.set_overlap(neighbor.overlap);
    if (neighbor.within_factor > 1) written.set_within_factor(neighbor.within_factor);
    if (extras.explanations) {
      RETURN_IF_ERROR(WriteExplanation(neighbor, result.items.empty() ? extras.coordinate_names : result.items, pass,
                                       *written.mutable_explanation()));
    }
    if (extras.payloads) RETURN_IF_ERROR(WritePayload(neighbor.payload, pass, *written.mutable_payload()));
  }
  out.set_exact(result.exact);
  out.set_ignore(result.ignore);
  if (result.budget) out.set_budget(*result.budget);
  return absl::OkStatus();
}

absl::Status WriteResults(std::vector<SearchResult> results, const ResultExtras& extras, Pass& pass,
                          v1::SearchBatchResponse& out) {
  for (SearchResult& result : results) {
    out.add_counts(static_cast<uint32_t>(result.neighbors.size()));
    for (Neighbor& neighbor : result.neighbors) {
      RETURN_IF_ERROR(pass.Take(2 * neighbor.id.size()));
      out.add_ids(std::move(neighbor.id));
      out.add_distances(neighbor.distance);
      out.add_overlaps(neighbor.overlap);
      if (neighbor.within_factor > 1) {
        out.mutable_within_factors()->Resize(out.ids_size() - 1, 1);
        out.add_within_factors(neighbor.within_factor);
      }
      if (extras.explanations) {
        RETURN_IF_ERROR(WriteExplanation(neighbor, result.items.empty() ? extras.coordinate_names : result.items, pass,
                                         *out.add_explanations()));
      }
      if (extras.payloads) RETURN_IF_ERROR(WritePayload(neighbor.payload, pass, *out.add_payloads()->mutable_fields()));
    }
    out.add_exact(result.exact);
    out.add_ignore(result.ignore);
    if (result.budget) out.set_budget(*result.budget);
  }
  if (!out.within_factors().empty()) out.mutable_within_factors()->Resize(out.ids_size(), 1);
  return absl::OkStatus();
}

void WriteTuning(std::span<const TunedSegment> segments, v1::TuneResponse& out) {
  for (const TunedSegment& segment : segments) {
    v1::TunedSegment& written = *out.add_segments();
    written.set_points(segment.points);
    WritePlan(segment.before, *written.mutable_before());
    WritePlan(segment.after, *written.mutable_after());
  }
}

}  // namespace robustnn::server
