#include "core/collection/patching.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "core/collection/checks.h"
#include "core/collection/limits.h"
#include "core/collection/point_reads.h"
#include "core/runtime/refusal.h"
#include "core/runtime/status_macros.h"
#include "core/sparse/ratings.h"

namespace robustnn {
namespace {

// `changes` ascend by item, as `ratings` do.
std::vector<Rating> Merged(std::span<const Rating> ratings, std::span<const Rating> changes, Patched& patched) {
  std::vector<Rating> merged;
  merged.reserve(ratings.size() + changes.size());
  auto kept = ratings.begin();
  for (const Rating& change : changes) {
    for (; kept != ratings.end() && kept->item < change.item; ++kept) merged.push_back(*kept);
    if (kept != ratings.end() && kept->item == change.item) {
      ++kept;
      ++patched.overwritten;
    }
    if (!std::isnan(change.value)) merged.push_back(change);
  }
  merged.insert(merged.end(), kept, ratings.end());
  return merged;
}

absl::Status SetCoordinates(std::span<const Rating> changes, const Schema& schema, std::span<float> values,
                            Patched& patched) {
  for (const auto& [name, value] : changes) {
    ASSIGN_OR_RETURN(const uint32_t coordinate, schema.names.Find("the patch", std::string(name)));
    patched.overwritten += std::isnan(values[coordinate]) ? 0 : 1;
    values[coordinate] = value;
  }
  return absl::OkStatus();
}

// The patches to one id as a single one.
std::vector<Rating> Combined(VectorsView patches, std::span<const size_t> rows, SparseRows& held) {
  std::vector<Rating> changes = DecodeRatings(patches.Bytes(rows[0]));
  if (rows.size() == 1) return changes;
  for (const size_t row : rows.subspan(1))
    std::ranges::copy(DecodeRatings(patches.Bytes(row)), std::back_inserter(changes));
  held.Add(std::move(changes));
  return DecodeRatings(held.view().Bytes(0));
}

// `points` is null if the point is absent.
absl::Status AddPatched(const std::string& id, const PointSet* points, uint32_t row, std::span<const Rating> changes,
                        const Schema& schema, PointBatch& batch, Patched& patched) {
  SparseRows sparse;
  std::vector<float> dense(schema.settings.dimension);
  if (schema.settings.sparse()) {
    sparse.Add(Merged(points != nullptr ? points->ratings().RatingsOf(row) : std::vector<Rating>(), changes, patched));
    if (points == nullptr && sparse.bytes() == 0) return absl::OkStatus();
  } else {
    if (points == nullptr) return NoSuchPoint(id);
    points->Vector(row).CopyRow(0, dense.data());
    RETURN_IF_ERROR(SetCoordinates(changes, schema, dense, patched));
  }
  const VectorsView vector = dense.empty() ? sparse.view() : VectorsView::Of(dense, dense.size());
  RETURN_IF_ERROR(CheckPoints({&id, 1}, vector, 0, schema.settings));
  batch.Add(id, vector, EncodedPayload(points != nullptr ? points->payloads()[row] : ""));
  patched.created += points == nullptr ? 1 : 0;
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<PointBatch> ApplyPatches(const Contents& contents, const Schema& schema,
                                        std::span<const std::string> ids, VectorsView patches, Patched& patched) {
  std::map<std::string_view, std::vector<size_t>> rows_of;
  for (size_t row = 0; row < ids.size(); ++row) rows_of[ids[row]].push_back(row);
  const std::vector<Place> places = contents.Locate(ids);
  PointBatch batch = schema.EmptyBatch();
  size_t payload_bytes = 0;
  patched = {};
  for (const auto& [id, rows] : rows_of) {
    const Place place = places[rows[0]];
    const PointSet* points = place.row == kNoRow ? nullptr : &contents.PointsAt(place);
    SparseRows held;
    RETURN_IF_ERROR(AddPatched(ids[rows[0]], points, place.row, Combined(patches, rows, held), schema, batch, patched));
    payload_bytes += points == nullptr ? 0 : points->payloads()[place.row].size();
    if (batch.data.size() + payload_bytes > limits::kMessageBytes) {
      return Invalid("the patched points take more than {} bytes; patch fewer at a time", limits::kMessageBytes);
    }
  }
  patched.points = batch.size();
  return batch;
}

}  // namespace robustnn
