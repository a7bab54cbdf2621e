#include "server/wire_vectors.h"

#include <bit>
#include <utility>

#include "absl/functional/function_ref.h"
#include "core/runtime/status_macros.h"
#include "fmt/format.h"

namespace robustnn::server {
namespace {

static_assert(std::endian::native == std::endian::little, "packed floats reach the engine as they were sent");

// Names a field only if an error needs it, since a batch may have a million rows.
using FieldName = absl::FunctionRef<std::string()>;

template <typename... Args>
absl::Status Invalid(fmt::format_string<Args...> format, Args&&... args) {
  return absl::InvalidArgumentError(fmt::format(format, std::forward<Args>(args)...));
}

absl::StatusOr<VectorsView> ReadVector(const v1::Vector& vector, FieldName field) {
  const int forms = static_cast<int>(!vector.values().empty()) + static_cast<int>(!vector.float32().empty()) +
                    static_cast<int>(!vector.uint8().empty());
  if (forms != 1) {
    return Invalid("{} {}; set exactly one of values, float32 and uint8", field(),
                   forms == 0 ? "is empty" : "has several forms");
  }
  if (!vector.values().empty()) {
    return VectorsView{ElementType::kFloat32, static_cast<size_t>(vector.values_size()), 1, vector.values().data()};
  }
  if (!vector.uint8().empty()) return VectorsView{ElementType::kUint8, vector.uint8().size(), 1, vector.uint8().data()};
  const std::string& bytes = vector.float32();
  if (bytes.size() % sizeof(float) != 0) {
    return Invalid("{}.float32 has {} bytes, which is not a multiple of 4", field(), bytes.size());
  }
  return VectorsView{ElementType::kFloat32, bytes.size() / sizeof(float), 1, bytes.data()};
}

absl::StatusOr<WireVectors> ReadPacked(const v1::PackedVectors& packed, std::string_view field) {
  ASSIGN_OR_RETURN(const ElementType type,
                   ReadElementType(packed.element_type(), fmt::format("{}.element_type", field)));
  if (packed.dimension() == 0) return Invalid("{}.dimension is 0; set it to the coordinates in each row", field);
  VectorsView view{.type = type, .dimension = packed.dimension(), .data = packed.data().data()};
  if (packed.data().size() % view.row_bytes() != 0) {
    return Invalid("{}.data has {} bytes, which is not a multiple of the {} in a row of dimension {}", field,
                   packed.data().size(), view.row_bytes(), view.dimension);
  }
  view.count = packed.data().size() / view.row_bytes();
  return WireVectors(view);
}

// Rows may come in different forms, so they are gathered as floats, which hold any of them exactly.
// The buffer grows only by rows that were checked: a long first row times many empty ones is terabytes.
absl::StatusOr<WireVectors> Gather(int count, absl::FunctionRef<const v1::Vector&(int)> vector_at,
                                   absl::FunctionRef<std::string(int)> field_at) {
  std::vector<float> values;
  size_t dimension = 0;
  for (int i = 0; i < count; ++i) {
    ASSIGN_OR_RETURN(const VectorsView row, ReadVector(vector_at(i), [&] { return field_at(i); }));
    if (i == 0) dimension = row.dimension;
    if (row.dimension != dimension) {
      return Invalid("{} has dimension {}, but {} has {}", field_at(i), row.dimension, field_at(0), dimension);
    }
    values.resize(values.size() + dimension);
    row.CopyRow(0, &values[values.size() - dimension]);
  }
  return WireVectors(std::move(values), dimension);
}

absl::Status CheckOneForm(std::string_view list_field, bool has_list, bool has_packed) {
  if (has_list && has_packed) return Invalid("{} and packed are both set; use one of them", list_field);
  if (!has_list && !has_packed) return Invalid("the batch is empty; set {} or packed", list_field);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ElementType> ReadElementType(v1::ElementType type, std::string_view field) {
  switch (type) {
    case v1::ELEMENT_TYPE_UNSPECIFIED:
    case v1::ELEMENT_TYPE_FLOAT32:
      return ElementType::kFloat32;
    case v1::ELEMENT_TYPE_UINT8:
      return ElementType::kUint8;
    default:
      return Invalid("{} is {}; use ELEMENT_TYPE_FLOAT32 or ELEMENT_TYPE_UINT8", field, static_cast<int>(type));
  }
}

absl::StatusOr<VectorsView> ReadQuery(const v1::Vector& query) {
  return ReadVector(query, [] { return std::string("query"); });
}

absl::StatusOr<WireVectors> ReadQueries(const google::protobuf::RepeatedPtrField<v1::Vector>& queries,
                                        const v1::PackedVectors* packed) {
  RETURN_IF_ERROR(CheckOneForm("queries", !queries.empty(), packed != nullptr));
  if (packed != nullptr) return ReadPacked(*packed, "packed");
  return Gather(
      queries.size(), [&](int i) -> const v1::Vector& { return queries[i]; },
      [](int i) { return fmt::format("queries[{}]", i); });
}

absl::StatusOr<WirePoints> ReadPoints(const v1::AddPointsRequest& request) {
  RETURN_IF_ERROR(CheckOneForm("points", !request.points().empty(), request.has_packed()));
  if (request.has_packed()) {
    const v1::PackedPoints& packed = request.packed();
    ASSIGN_OR_RETURN(WireVectors vectors, ReadPacked(packed.vectors(), "packed.vectors"));
    return WirePoints{.ids = {packed.ids().begin(), packed.ids().end()}, .vectors = std::move(vectors)};
  }
  const auto vector_at = [&](int i) -> const v1::Vector& { return request.points(i).vector(); };
  const auto field_at = [](int i) { return fmt::format("points[{}].vector", i); };
  ASSIGN_OR_RETURN(WireVectors vectors, Gather(request.points_size(), vector_at, field_at));
  WirePoints points{.vectors = std::move(vectors)};
  points.ids.reserve(request.points().size());
  for (const v1::Point& point : request.points()) points.ids.push_back(point.id());
  return points;
}

}  // namespace robustnn::server
