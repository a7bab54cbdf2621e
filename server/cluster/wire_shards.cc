#include "server/cluster/wire_shards.h"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <numeric>
#include <string>
#include <utility>

#include "core/runtime/status_macros.h"
#include "server/wire_search.h"
#include "server/wire_vectors.h"

namespace robustnn::server {
namespace {

// The objects of one point or item in a reply.
constexpr size_t kEntryBytes = 160;

absl::Status Garbled() {
  return absl::InternalError("a shard's reply makes no sense; run the same version on every node");
}

bool AllAre(size_t wanted, std::initializer_list<int> sizes) {
  return std::ranges::all_of(sizes, [&](int size) { return std::cmp_equal(size, wanted); });
}

Neighbor NeighborAt(v1::ShardResults& results, int at) {
  v1::SearchBatchResponse& columns = *results.mutable_columns();
  Neighbor neighbor{.id = std::move(*columns.mutable_ids(at)),
                    .distance = columns.distances(at),
                    .overlap = columns.overlaps(at),
                    .untrimmed = results.untrimmed(at)};
  if (at < columns.within_factors_size()) neighbor.within_factor = columns.within_factors(at);
  if (at < results.payloads_size()) neighbor.payload = std::move(*results.mutable_payloads(at));
  if (at >= columns.explanations_size()) return neighbor;
  for (const v1::DroppedCoordinate& dropped : columns.explanations(at).dropped()) {
    neighbor.dropped.push_back({dropped.coordinate(), dropped.gap()});
  }
  return neighbor;
}

}  // namespace

void WriteQueries(VectorsView queries, v1::PackedVectors& out) {
  out.Clear();
  out.set_element_type(WriteElementType(queries.type));
  if (queries.sparse()) {
    SparseWriter writer(*out.mutable_sparse());
    for (size_t row = 0; row < queries.count; ++row) writer.Add(DecodeRatings(queries.Bytes(row)));
  } else {
    out.set_dimension(queries.dimension);
    out.set_data(static_cast<const char*>(queries.data), queries.count * queries.row_bytes());
  }
}

absl::Status WriteShardPoints(Page page, Pass& pass, v1::ShardPoints& out) {
  PointBatch& points = page.points;
  for (size_t row = 0; row < points.size(); ++row) {
    // In the batch or the reply, and in its encoding.
    const size_t bytes = points.ids[row].size() + points.VectorBytes(row).size() + points.payloads[row].size();
    RETURN_IF_ERROR(pass.Take(kEntryBytes + (2 * bytes)));
    out.add_vectors(std::string(points.VectorBytes(row)));
    out.add_ids(std::move(points.ids[row]));
    out.add_payloads(std::move(points.payloads[row]));
  }
  out.set_next(std::move(page.next));
  return absl::OkStatus();
}

absl::StatusOr<Page> ReadShardPoints(v1::ShardPoints& points, PointBatch empty) {
  if (!AllAre(points.ids_size(), {points.vectors_size(), points.payloads_size()})) return Garbled();
  Page page{std::move(empty), points.next()};
  const VectorsView form = page.points.vectors();
  for (int row = 0; row < points.ids_size(); ++row) {
    const std::string& bytes = points.vectors(row);
    if (!form.sparse() && bytes.size() != form.row_bytes()) return Garbled();
    const std::array<size_t, 2> starts = {0, bytes.size()};
    page.points.Add(std::move(*points.mutable_ids(row)), {form.type, form.dimension, 1, bytes.data(), starts.data()},
                    std::move(*points.mutable_payloads(row)));
  }
  return page;
}

absl::Status WriteShardResults(std::vector<SearchResult> results, const SearchOptions& options, Pass& pass,
                               v1::ShardResults& out) {
  for (SearchResult& result : results) {
    result.items.clear();
    for (Neighbor& neighbor : result.neighbors) {
      out.add_untrimmed(neighbor.untrimmed);
      RETURN_IF_ERROR(pass.Take(2 * neighbor.payload.size()));
      if (options.with_payload) out.add_payloads(std::move(neighbor.payload));
    }
  }
  return WriteResults(std::move(results), {.explanations = options.explain}, pass, *out.mutable_columns());
}

absl::StatusOr<std::vector<SearchResult>> ReadShardResults(v1::ShardResults& results, size_t queries) {
  const v1::SearchBatchResponse& columns = *results.mutable_columns();
  const size_t total = std::accumulate(columns.counts().begin(), columns.counts().end(), size_t{0});
  if (!AllAre(queries, {columns.counts_size(), columns.exact_size(), columns.ignore_size()}) ||
      !AllAre(total,
              {columns.ids_size(), columns.distances_size(), columns.overlaps_size(), results.untrimmed_size()})) {
    return Garbled();
  }
  std::vector<SearchResult> read(queries);
  for (int query = 0, at = 0; query < columns.counts_size(); ++query) {
    SearchResult& result = read[query];
    result.exact = columns.exact(query);
    result.ignore = columns.ignore(query);
    if (columns.has_budget()) result.budget = columns.budget();
    result.neighbors.reserve(columns.counts(query));
    while (result.neighbors.size() < columns.counts(query)) result.neighbors.push_back(NeighborAt(results, at++));
  }
  return read;
}

absl::Status WriteShardRatings(const RatingTally& tally, std::span<const ItemTotal> totals, Pass& pass,
                               v1::ShardRatings& out) {
  for (const auto& [value, count] : tally.counts()) {
    out.add_values(value);
    out.add_counts(count);
  }
  for (const ItemTotal& total : totals) {
    RETURN_IF_ERROR(pass.Take(kEntryBytes + (2 * total.item.size())));
    out.add_items(total.item);
    out.add_raters(total.raters);
    out.add_sums(total.sum);
  }
  return absl::OkStatus();
}

absl::Status ReadShardRatings(v1::ShardRatings& ratings, RatingTally& tally, std::vector<ItemTotal>& totals) {
  if (ratings.values_size() != ratings.counts_size() ||
      !AllAre(ratings.items_size(), {ratings.raters_size(), ratings.sums_size()})) {
    return Garbled();
  }
  for (int i = 0; i < ratings.values_size(); ++i) {
    const float value = ratings.values(i);
    tally.Add({&value, 1}, ratings.counts(i));
  }
  for (int i = 0; i < ratings.items_size(); ++i) {
    totals.push_back({std::move(*ratings.mutable_items(i)), ratings.raters(i), ratings.sums(i)});
  }
  return absl::OkStatus();
}

}  // namespace robustnn::server
