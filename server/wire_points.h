#ifndef ROBUSTNN_SERVER_WIRE_POINTS_H_
#define ROBUSTNN_SERVER_WIRE_POINTS_H_

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/collection/point_reads.h"
#include "core/distance/coordinate_names.h"
#include "core/records/payload.h"
#include "core/records/point_batch.h"
#include "robustnn/v1/points.pb.h"
#include "server/admission_gate.h"
#include "server/wire_vectors.h"

// Translates points to and from the engine's types, which checks the values.
namespace robustnn::server {

struct WirePoints {
  std::vector<std::string> ids;
  WireVectors vectors;
  // Empty if no point has one.
  std::vector<Payload> payloads;
};

absl::StatusOr<WirePoints> ReadPoints(const v1::UpsertRequest& request, const CoordinateNames& names, Pass& pass);

ReadOptions ReadOptionsOf(const v1::ReadOptions& options);
absl::StatusOr<ScrollOptions> ScrollOptionsOf(const v1::ScrollRequest& request);

// As Collection::Patch takes them.
absl::StatusOr<WirePoints> ReadPatches(const v1::PatchRequest& request, Pass& pass);

// Writes a batch into a reply, which must outlive this, in either of its forms.
class PointWriter {
 public:
  explicit PointWriter(google::protobuf::RepeatedPtrField<v1::Point>& list) : list_(&list) {}
  PointWriter(v1::PackedPoints& packed, bool with_payloads) : packed_(&packed), with_payloads_(with_payloads) {}

  // Takes memory from `pass` point by point. If that fails, the reply holds the first written() points, whole.
  absl::Status Write(const PointBatch& points, Pass& pass);
  size_t written() const { return written_; }

 private:
  absl::Status AddToList(const PointBatch& points, size_t row, Pass& pass);
  absl::Status AddToPacked(const PointBatch& points, size_t row, Pass& pass);

  // One of the two is set.
  google::protobuf::RepeatedPtrField<v1::Point>* list_ = nullptr;
  v1::PackedPoints* packed_ = nullptr;
  std::optional<SparseWriter> sparse_;
  bool with_payloads_ = true;
  size_t written_ = 0;
};

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_WIRE_POINTS_H_
