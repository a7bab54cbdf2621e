#ifndef ROBUSTNN_SERVER_CLUSTER_WIRE_SHARDS_H_
#define ROBUSTNN_SERVER_CLUSTER_WIRE_SHARDS_H_

#include <cstddef>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/collection/point_reads.h"
#include "core/collection/search_options.h"
#include "core/collection/search_result.h"
#include "core/sparse/popularity.h"
#include "core/sparse/rating_tally.h"
#include "robustnn/v1/shards.pb.h"
#include "server/admission_gate.h"

// Translates shards.proto to and from the engine's types. A reader moves the strings out of its message, and
// returns INTERNAL if the columns do not fit together. Writers with a `pass` take their memory from it.
namespace robustnn::server {

void WriteQueries(VectorsView queries, v1::PackedVectors& out);

absl::Status WriteShardPoints(Page page, Pass& pass, v1::ShardPoints& out);
// `empty` gives the form of the vectors.
absl::StatusOr<Page> ReadShardPoints(v1::ShardPoints& points, PointBatch empty);

absl::Status WriteShardResults(std::vector<SearchResult> results, const SearchOptions& options, Pass& pass,
                               v1::ShardResults& out);
// Without the `items` of each result.
absl::StatusOr<std::vector<SearchResult>> ReadShardResults(v1::ShardResults& results, size_t queries);

absl::Status WriteShardRatings(const RatingTally& tally, std::span<const ItemTotal> totals, Pass& pass,
                               v1::ShardRatings& out);
// Adds to `tally`, and appends to `totals`.
absl::Status ReadShardRatings(v1::ShardRatings& ratings, RatingTally& tally, std::vector<ItemTotal>& totals);

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_CLUSTER_WIRE_SHARDS_H_
