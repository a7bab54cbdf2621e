#include "server/wire_search.h"

#include <cstdint>
#include <utility>

#include "core/index/plan.h"
#include "server/wire_collections.h"

namespace robustnn::server {
namespace {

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

}  // namespace

SearchOptions ReadSearchOptions(const v1::SearchOptions& options) {
  SearchOptions read{.distance = ReadDistance(options.distance()), .exact = options.exact()};
  if (options.has_limit()) read.limit = options.limit();
  if (options.has_recall()) read.recall = options.recall();
  if (options.has_effort()) read.effort = ReadEffort(options.effort());
  return read;
}

void WriteResult(SearchResult result, v1::SearchResponse& out) {
  out.mutable_neighbors()->Reserve(static_cast<int>(result.neighbors.size()));
  for (Neighbor& neighbor : result.neighbors) {
    v1::Neighbor& written = *out.add_neighbors();
    written.set_id(std::move(neighbor.id));
    written.set_distance(neighbor.distance);
  }
  out.set_exact(result.exact);
  out.set_ignore(result.ignore);
}

void WriteResults(std::vector<SearchResult> results, v1::SearchBatchResponse& out) {
  for (SearchResult& result : results) {
    out.add_counts(static_cast<uint32_t>(result.neighbors.size()));
    for (Neighbor& neighbor : result.neighbors) {
      out.add_ids(std::move(neighbor.id));
      out.add_distances(neighbor.distance);
    }
    out.add_exact(result.exact);
    out.add_ignore(result.ignore);
  }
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
