#include "server/wire_points.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <span>
#include <string_view>
#include <utility>

#include "absl/functional/function_ref.h"
#include "core/collection/record_checks.h"
#include "core/runtime/refusal.h"
#include "core/runtime/status_macros.h"
#include "server/handlers.h"
#include "server/wire_payload.h"

namespace robustnn::server {
namespace {

// The objects of one point in a reply, at most.
constexpr size_t kListedPointBytes = 512;
constexpr size_t kPackedPointBytes = 256;
// A rating as the entry of a map, over its size in the engine.
constexpr size_t kRatingStretch = 6;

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

Scalar EntryOf(const v1::PayloadColumn& column, int row) {
  if (!column.string_values().empty()) return column.string_values(row);
  if (!column.int_values().empty()) return column.int_values(row);
  return column.double_values().empty() ? Scalar(column.bool_values(row)) : Scalar(column.double_values(row));
}

absl::Status AddColumn(const std::string& field, const v1::PayloadColumn& column, std::span<Payload> payloads,
                       Pass& pass) {
  // A node of a point's map, with its own copy of the field's name.
  constexpr size_t kEntryBytes = 160;
  const std::array sizes = {column.string_values_size(), column.int_values_size(), column.double_values_size(),
                            column.bool_values_size()};
  const int rows = static_cast<int>(payloads.size());
  if (std::ranges::max(sizes) != rows || std::reduce(sizes.begin(), sizes.end()) != rows ||
      (!column.absent().empty() && column.absent_size() != rows)) {
    return Invalid(
        "packed.columns[{}] must have one list of values, and it and any `absent` an entry for each of the {} ids",
        Quoted(field), rows);
  }
  RETURN_IF_ERROR(pass.Take(payloads.size() * (kEntryBytes + (kWriteCopies * field.size()))));
  for (int row = 0; row < rows; ++row) {
    if (!column.absent().empty() && column.absent(row)) continue;
    if (!payloads[row].emplace(field, EntryOf(column, row)).second) {
      return Invalid("the field {} is both in packed.columns and in packed.payloads[{}]", Quoted(field), row);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<WirePoints> ReadPackedPoints(const v1::PackedPoints& packed, Pass& pass) {
  if (!packed.payloads().empty() && packed.payloads_size() != packed.ids_size()) {
    return Invalid("packed has {} ids but {} payloads; give none, or one for each id", packed.ids_size(),
                   packed.payloads_size());
  }
  ASSIGN_OR_RETURN(WireVectors vectors, ReadPacked(packed.vectors(), "packed.vectors", pass));
  const auto fields_at = [&](int i) -> const WireFields& { return packed.payloads(i).fields(); };
  ASSIGN_OR_RETURN(auto payloads, ReadPayloads(packed.payloads_size(), fields_at, "packed.payloads[{}].fields"));
  if (!packed.columns().empty()) payloads.resize(packed.ids_size());
  for (const auto& [field, column] : packed.columns()) RETURN_IF_ERROR(AddColumn(field, column, payloads, pass));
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

// The engine would take NaN as an order to clear.
absl::Status CheckNumbers(std::span<const Rating> set) {
  for (const auto& [name, value] : set) {
    if (std::isnan(value))
      return Invalid("the patch sets {} to NaN; to remove a value, name it in clear", Quoted(name));
  }
  return absl::OkStatus();
}

void WriteVector(const PointBatch& points, size_t row, v1::Vector& out) {
  if (points.vectors().sparse()) {
    for (const auto& [item, value] : DecodeRatings(points.VectorBytes(row)))
      (*out.mutable_named())[std::string(item)] = value;
  } else if (points.type == ElementType::kUint8) {
    out.set_uint8(std::string(points.VectorBytes(row)));
  } else {
    out.mutable_values()->Resize(static_cast<int>(points.dimension), 0);
    points.vectors().CopyRow(row, out.mutable_values()->mutable_data());
  }
}

}  // namespace

absl::StatusOr<WirePoints> ReadPoints(const v1::UpsertRequest& request, const CoordinateNames& names, Pass& pass) {
  RETURN_IF_ERROR(CheckOneForm("points", !request.points().empty(), request.has_packed()));
  return request.has_packed() ? ReadPackedPoints(request.packed(), pass)
                              : ReadListedPoints(request.points(), names, pass);
}

ReadOptions ReadOptionsOf(const v1::ReadOptions& options) {
  return {.vectors = !options.omit_vectors(), .payloads = !options.omit_payloads()};
}

absl::StatusOr<ScrollOptions> ScrollOptionsOf(const v1::ScrollRequest& request) {
  ScrollOptions options{.after = request.after(), .read = ReadOptionsOf(request.options())};
  ASSIGN_OR_RETURN(options.filter, FilterOf(request));
  if (request.has_limit()) options.limit = request.limit();
  return options;
}

absl::StatusOr<WirePoints> ReadPatches(const v1::PatchRequest& request, Pass& pass) {
  if (request.patches().empty() == request.ids().empty()) return Invalid("set either patches, or ids and ratings");
  ASSIGN_OR_RETURN(SparseRows rows, ReadSparse(request.ratings(), "ratings", pass));
  std::vector<std::string> ids(request.ids().begin(), request.ids().end());
  for (size_t row = 0; row < rows.view().count; ++row)
    RETURN_IF_ERROR(CheckNumbers(DecodeRatings(rows.view().Bytes(row))));
  for (const v1::PointPatch& patch : request.patches()) {
    ASSIGN_OR_RETURN(std::vector<Rating> changes, ReadRatings(patch.set()));
    RETURN_IF_ERROR(CheckNumbers(changes));
    for (const std::string& name : patch.clear()) {
      RETURN_IF_ERROR(CheckItem(name));
      if (patch.set().contains(name))
        return Invalid("the patch of {} both sets and clears {}", Quoted(patch.id()), Quoted(name));
      changes.push_back({name, std::numeric_limits<float>::quiet_NaN()});
    }
    if (changes.empty()) return Invalid("the patch of {} neither sets nor clears anything", Quoted(patch.id()));
    ids.push_back(patch.id());
    rows.Add(std::move(changes));
  }
  return WirePoints{std::move(ids), WireVectors(std::move(rows))};
}

absl::Status PointWriter::Write(const PointBatch& points, Pass& pass) {
  if (packed_ != nullptr && points.has_vectors()) {
    v1::PackedVectors& vectors = *packed_->mutable_vectors();
    vectors.set_element_type(WriteElementType(points.type));
    vectors.set_dimension(static_cast<uint32_t>(points.dimension));
    vectors.mutable_data()->reserve(points.size() * points.vectors().row_bytes());
    if (points.vectors().sparse()) sparse_.emplace(*vectors.mutable_sparse());
  }
  const size_t object_bytes = packed_ != nullptr ? kPackedPointBytes : kListedPointBytes;
  for (; written_ < points.size(); ++written_) {
    // Once in the reply's objects, and once in its encoding.
    const size_t vector_bytes = points.VectorBytes(written_).size() * (points.vectors().sparse() ? kRatingStretch : 1);
    RETURN_IF_ERROR(pass.Take(object_bytes + 2 * (points.ids[written_].size() + vector_bytes)));
    RETURN_IF_ERROR(packed_ != nullptr ? AddToPacked(points, written_, pass) : AddToList(points, written_, pass));
  }
  return absl::OkStatus();
}

absl::Status PointWriter::AddToList(const PointBatch& points, size_t row, Pass& pass) {
  v1::Point point;
  RETURN_IF_ERROR(WritePayload(points.payloads[row], pass, *point.mutable_payload()));
  point.set_id(points.ids[row]);
  if (points.has_vectors()) WriteVector(points, row, *point.mutable_vector());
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
  if (sparse_) sparse_->Add(DecodeRatings(points.VectorBytes(row)));
  if (points.dimension > 0) packed_->mutable_vectors()->mutable_data()->append(points.VectorBytes(row));
  return absl::OkStatus();
}

}  // namespace robustnn::server
