#include "server/wire_points.h"

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>

#include "absl/functional/function_ref.h"
#include "core/runtime/refusal.h"
#include "core/runtime/status_macros.h"
#include "server/wire_payload.h"

namespace robustnn::server {
namespace {

// The objects of one point in a reply, at most.
constexpr size_t kListedPointBytes = 512;
constexpr size_t kPackedPointBytes = 256;

// `field` has a place for the row's number.
absl::StatusOr<std::vector<Payload>> ReadPayloads(int count, absl::FunctionRef<const WireFields&(int)> fields_at,
                                                  std::string_view field) {
  std::vector<Payload> payloads;
  payloads.reserve(count);
  for (int i = 0; i < count; ++i) {
    absl::StatusOr<Payload> payload = ReadPayload(fields_at(i));
    if (!payload.ok()) return Within(fmt::format(fmt::runtime(field), i), payload.status());
    payloads.push_back(*std::move(payload));
  }
  return payloads;
}

absl::StatusOr<WirePoints> ReadPackedPoints(const v1::PackedPoints& packed) {
  if (!packed.payloads().empty() && packed.payloads_size() != packed.ids_size()) {
    return Invalid("packed has {} ids but {} payloads; give none, or one for each id", packed.ids_size(),
                   packed.payloads_size());
  }
  ASSIGN_OR_RETURN(WireVectors vectors, ReadPacked(packed.vectors(), "packed.vectors"));
  const auto fields_at = [&](int i) -> const WireFields& { return packed.payloads(i).fields(); };
  ASSIGN_OR_RETURN(auto payloads, ReadPayloads(packed.payloads_size(), fields_at, "packed.payloads[{}].fields"));
  return WirePoints{{packed.ids().begin(), packed.ids().end()}, std::move(vectors), std::move(payloads)};
}

absl::StatusOr<WirePoints> ReadListedPoints(const google::protobuf::RepeatedPtrField<v1::Point>& list,
                                            const CoordinateNames& names, Pass& pass) {
  const auto vector_at = [&](int i) -> const v1::Vector& { return list[i].vector(); };
  const auto field_at = [](int i) { return fmt::format("points[{}].vector", i); };
  ASSIGN_OR_RETURN(WireVectors vectors, Gather(list.size(), vector_at, field_at, names, pass));
  WirePoints points{.vectors = std::move(vectors)};
  points.ids.reserve(list.size());
  for (const v1::Point& point : list) points.ids.push_back(point.id());
  if (std::ranges::any_of(list, [](const v1::Point& point) { return !point.payload().empty(); })) {
    const auto fields_at = [&](int i) -> const WireFields& { return list[i].payload(); };
    ASSIGN_OR_RETURN(points.payloads, ReadPayloads(list.size(), fields_at, "points[{}].payload"));
  }
  return points;
}

void WriteVector(const PointBatch& points, size_t row, v1::Vector& out) {
  if (points.type == ElementType::kUint8) {
    out.set_uint8(std::string(points.VectorBytes(row)));
  } else {
    out.mutable_values()->Resize(static_cast<int>(points.dimension), 0);
    points.vectors().CopyRow(row, out.mutable_values()->mutable_data());
  }
}

}  // namespace

absl::StatusOr<WirePoints> ReadPoints(const v1::UpsertRequest& request, const CoordinateNames& names, Pass& pass) {
  RETURN_IF_ERROR(CheckOneForm("points", !request.points().empty(), request.has_packed()));
  return request.has_packed() ? ReadPackedPoints(request.packed()) : ReadListedPoints(request.points(), names, pass);
}

absl::Status PointWriter::Write(const PointBatch& points, Pass& pass) {
  if (packed_ != nullptr && points.dimension > 0) {
    v1::PackedVectors& vectors = *packed_->mutable_vectors();
    vectors.set_element_type(WriteElementType(points.type));
    vectors.set_dimension(static_cast<uint32_t>(points.dimension));
    vectors.mutable_data()->reserve(points.data.size());
  }
  const size_t object_bytes = packed_ != nullptr ? kPackedPointBytes : kListedPointBytes;
  for (; written_ < points.size(); ++written_) {
    // Once in the reply's objects, and once in its encoding.
    RETURN_IF_ERROR(pass.Take(object_bytes + 2 * (points.ids[written_].size() + points.vectors().row_bytes())));
    RETURN_IF_ERROR(packed_ != nullptr ? AddToPacked(points, written_, pass) : AddToList(points, written_, pass));
  }
  return absl::OkStatus();
}

absl::Status PointWriter::AddToList(const PointBatch& points, size_t row, Pass& pass) {
  v1::Point point;
  RETURN_IF_ERROR(WritePayload(points.payloads[row], pass, *point.mutable_payload()));
  point.set_id(points.ids[row]);
  if (points.dimension > 0) WriteVector(points, row, *point.mutable_vector());
  list_->Add(std::move(point));
  return absl::OkStatus();
}

absl::Status PointWriter::AddToPacked(const PointBatch& points, size_t row, Pass& pass) {
  if (with_payloads_) {
    v1::Payload payload;
    RETURN_IF_ERROR(WritePayload(points.payloads[row], pass, *payload.mutable_fields()));
    packed_->mutable_payloads()->Add(std::move(payload));
  }
  packed_->add_ids(points.ids[row]);
  if (points.dimension > 0) packed_->mutable_vectors()->mutable_data()->append(points.VectorBytes(row));
  return absl::OkStatus();
}

}  // namespace robustnn::server
