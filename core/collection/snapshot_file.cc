#include "core/collection/snapshot_file.h"

#include <fmt/core.h>

#include <array>
#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <utility>

#include "core/collection/stored_forms.h"
#include "core/runtime/status_macros.h"

namespace robustnn {
namespace {

using Mark = std::array<char, 8>;
constexpr Mark kMark = {'r', 'o', 'b', 'u', 's', 't', 'n', 'n'};
constexpr size_t kBatchBytes = size_t{4} << 20;

void Transfer(auto& archive, PointBatch& batch) { archive(batch.ids, batch.data, batch.payloads, batch.starts); }

bool IsWhole(const PointBatch& batch) {
  if (batch.payloads.size() != batch.size()) return false;
  if (!batch.vectors().sparse()) return batch.data.size() == batch.size() * batch.vectors().row_bytes();
  return batch.starts.size() == batch.size() + 1 && std::ranges::is_sorted(batch.starts) &&
         batch.starts.back() == batch.data.size();
}

// Decoded payloads can take, and be charged to the memory budget, dozens of times their stored size.
absl::Status UpsertInSlices(PointBatch& batch, Collection& target, const Cancellation& cancellation) {
  constexpr size_t kSliceBytes = size_t{1} << 20;
  for (size_t row = 0; row < batch.size();) {
    std::vector<std::string> ids;
    std::vector<Payload> payloads;
    for (size_t bytes = 0; row < batch.size() && bytes < kSliceBytes; ++row) {
      ids.push_back(std::move(batch.ids[row]));
      bytes += PayloadColumn::BytesFor(payloads.emplace_back(DecodePayload(batch.payloads[row])));
    }
    const VectorsView vectors = batch.vectors().Rows(row - ids.size(), ids.size());
    RETURN_IF_ERROR(target.Upsert(std::move(ids), vectors, payloads, cancellation).status());
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status WriteSnapshot(const Schema& schema, const Contents& contents, std::ostream& out,
                           const Cancellation& cancellation) {
  cereal::BinaryOutputArchive archive(out);
  std::vector<std::string> tunings;
  tunings.reserve(contents.tunings.size());
  for (const auto& [slot, tuning] : contents.tunings) tunings.push_back(EncodeTuning(*tuning));
  archive(kMark, kFormatVersion, EncodeSettings(schema.settings), tunings);
  PointBatch batch = schema.EmptyBatch();
  size_t bytes = 0;
  const auto flush = [&] {
    bytes = 0;
    Transfer(archive, batch);
    batch = schema.EmptyBatch();
  };
  for (const auto& segment : contents.segments) {
    const PointSet& points = *segment->points;
    for (size_t row = 0; row < points.size(); ++row) {
      if (Allows(segment->live.get(), row)) {
        bytes += batch.Add(points.id(row), points.Vector(row), EncodedPayload(points.payloads()[row]));
      }
      if (bytes < kBatchBytes) continue;
      if (cancellation.Requested()) return absl::CancelledError("the snapshot was cancelled");
      flush();
    }
  }
  if (batch.size() > 0) flush();
  flush();
  return absl::OkStatus();
}

absl::StatusOr<CollectionSettings> ReadSnapshotSettings(std::istream& in) {
  cereal::BinaryInputArchive archive(in);
  Mark mark{};
  uint32_t version = 0;
  archive(mark, version);
  if (mark != kMark) return absl::DataLossError("the file is not a snapshot");
  if (version > kFormatVersion) {
    return absl::FailedPreconditionError(
        fmt::format("the snapshot has format version {}, but this robustnn reads up to {}; use a newer one", version,
                    kFormatVersion));
  }
  std::string settings;
  archive(settings);
  return DecodeSettings(settings);
}

absl::Status ReadSnapshotContents(std::istream& in, Collection& target, const Cancellation& cancellation) {
  cereal::BinaryInputArchive archive(in);
  std::vector<std::string> tunings;
  archive(tunings);
  for (const std::string& encoded : tunings) {
    ASSIGN_OR_RETURN(const Tuning tuning, DecodeTuning(encoded, target.schema()));
    RETURN_IF_ERROR(target.Keep(tuning));
  }
  PointBatch batch = target.schema().EmptyBatch();
  for (Transfer(archive, batch); batch.size() > 0; Transfer(archive, batch)) {
    if (!IsWhole(batch)) {
      return absl::DataLossError("the snapshot's points do not fit its settings");
    }
    RETURN_IF_ERROR(UpsertInSlices(batch, target, cancellation));
  }
  return absl::OkStatus();
}

}  // namespace robustnn
