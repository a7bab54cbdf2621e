#include "server/wire_vectors.h"

#include <bit>
#include <limits>
#include <utility>

#include "absl/functional/function_ref.h"
#include "core/collection/limits.h"
#include "core/runtime/refusal.h"
#include "core/runtime/status_macros.h"
#include "fmt/format.h"

namespace robustnn::server {
namespace {

static_assert(std::endian::native == std::endian::little, "packed floats reach the engine as they were sent");

// Names a field only if an error needs it, since a batch may have a million rows.
using FieldName = absl::FunctionRef<std::string()>;

// A gathered row is held here, in a buffer that doubles, and then by the engine.
constexpr size_t kGatheredCopies = 4;

absl::StatusOr<WireVectors> ReadNamed(const v1::Vector& vector, const CoordinateNames& names,
                                      const std::string& field) {
  std::vector<float> values(names.dimension(), std::numeric_limits<float>::quiet_NaN());
  std::vector<bool> given(names.dimension());
  for (const auto& [name, value] : vector.named()) {
    ASSIGN_OR_RETURN(const uint32_t coordinate, names.Find(field, name));
    if (given[coordinate])
      return Invalid("{} gives coordinate {} twice; use its name or its number", field, coordinate);
    given[coordinate] = true;
    values[coordinate] = value;
  }
  return WireVectors(std::move(values), names.dimension());
}

absl::StatusOr<WireVectors> GatherSparse(int count, VectorAt vector_at, absl::FunctionRef<std::string(int)> field_at) {
  SparseRows rows;
  for (int i = 0; i < count; ++i) {
    const v1::Vector& vector = vector_at(i);
    if (!vector.values().empty() || !vector.float32().empty() || !vector.uint8().empty()) {
      return Invalid("{} is dense, but the collection is sparse; give ratings by item, in named", field_at(i));
    }
    ASSIGN_OR_RETURN(std::vector<Rating> ratings, ReadRatings(vector.named()));
    rows.Add(std::move(ratings));
  }
  return WireVectors(std::move(rows));
}

absl::StatusOr<WireVectors> ReadVector(const v1::Vector& vector, const CoordinateNames& names, FieldName field) {
  const int forms = static_cast<int>(!vector.values().empty()) + static_cast<int>(!vector.float32().empty()) +
                    static_cast<int>(!vector.uint8().empty()) + static_cast<int>(!vector.named().empty());
  if (forms != 1) {
    return Invalid("{} {}; set exactly one of values, float32, uint8 and named", field(),
                   forms == 0 ? "is empty" : "has several forms");
  }
  if (!vector.named().empty()) return ReadNamed(vector, names, field() + ".named");
  if (!vector.values().empty()) {
    return WireVectors({ElementType::kFloat32, static_cast<size_t>(vector.values_size()), 1, vector.values().data()});
  }
  if (!vector.uint8().empty())
    return WireVectors({ElementType::kUint8, vector.uint8().size(), 1, vector.uint8().data()});
  const std::string& bytes = vector.float32();
  if (bytes.size() % sizeof(float) != 0) {
    return Invalid("{}.float32 has {} bytes, which is not a multiple of 4", field(), bytes.size());
  }
  return WireVectors({ElementType::kFloat32, bytes.size() / sizeof(float), 1, bytes.data()});
}

// A named row of a few bytes becomes a whole row of floats, so such rows are held to what a packed
// request could carry.
absl::Status CheckNamedRows(int count, VectorAt vector_at, size_t dimension) {
  size_t named = 0;
  for (int i = 0; i < count; ++i) named += static_cast<size_t>(!vector_at(i).named().empty());
  const size_t most = limits::kMessageBytes / (dimension * sizeof(float));
  if (named <= most) return absl::OkStatus();
  return Invalid("the batch has {} named vectors, but at dimension {} the limit is {}; split it", named, dimension,
                 most);
}

}  // namespace

absl::StatusOr<WireVectors> ReadPacked(const v1::PackedVectors& packed, std::string_view field, Pass& pass) {
  if (packed.has_sparse() || packed.element_type() == v1::ELEMENT_TYPE_SPARSE) {
    if (!packed.data().empty()) return Invalid("{} is sparse, so it takes sparse and no data", field);
    ASSIGN_OR_RETURN(SparseRows rows, ReadSparse(packed.sparse(), fmt::format("{}.sparse", field), pass));
    return WireVectors(std::move(rows));
  }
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
absl::StatusOr<WireVectors> Gather(int count, VectorAt vector_at, absl::FunctionRef<std::string(int)> field_at,
                                   const CoordinateNames& names, Pass& pass) {
  if (names.dimension() == 0) return GatherSparse(count, vector_at, field_at);
  RETURN_IF_ERROR(CheckNamedRows(count, vector_at, names.dimension()));
  std::vector<float> values;
  size_t dimension = 0;
  for (int i = 0; i < count; ++i) {
    ASSIGN_OR_RETURN(const WireVectors read, ReadVector(vector_at(i), names, [&] { return field_at(i); }));
    const VectorsView row = read.view();
    if (i == 0) dimension = row.dimension;
    if (row.dimension != dimension) {
      return Invalid("{} has dimension {}, but {} has {}", field_at(i), row.dimension, field_at(0), dimension);
    }
    if (row.type == ElementType::kUint8 || !vector_at(i).named().empty()) {
      RETURN_IF_ERROR(pass.Take(kGatheredCopies * dimension * sizeof(float)));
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

absl::StatusOr<ElementType> ReadElementType(v1::ElementType type, std::string_view field) {
  switch (type) {
    case v1::ELEMENT_TYPE_UNSPECIFIED:
    case v1::ELEMENT_TYPE_FLOAT32:
      return ElementType::kFloat32;
    case v1::ELEMENT_TYPE_UINT8:
      return ElementType::kUint8;
    case v1::ELEMENT_TYPE_SPARSE:
      return ElementType::kSparse;
    default:
      return Invalid("{} is {}; use ELEMENT_TYPE_FLOAT32, ELEMENT_TYPE_UINT8 or ELEMENT_TYPE_SPARSE", field,
                     static_cast<int>(type));
  }
}

v1::ElementType WriteElementType(ElementType type) {
  if (type == ElementType::kSparse) return v1::ELEMENT_TYPE_SPARSE;
  return type == ElementType::kUint8 ? v1::ELEMENT_TYPE_UINT8 : v1::ELEMENT_TYPE_FLOAT32;
}

absl::StatusOr<WireVectors> ReadQuery(const v1::Vector& query, const CoordinateNames& names) {
  if (names.dimension() == 0) {
    return GatherSparse(
        1, [&](int /*row*/) -> const v1::Vector& { return query; }, [](int /*row*/) { return "query"; });
  }
  return ReadVector(query, names, [] { return std::string("query"); });
}

absl::StatusOr<WireVectors> ReadQueries(const google::protobuf::RepeatedPtrField<v1::Vector>& queries,
                                        const v1::PackedVectors* packed, const CoordinateNames& names, Pass& pass,
                                        std::string_view field) {
  RETURN_IF_ERROR(CheckOneForm(field, !queries.empty(), packed != nullptr));
  if (packed != nullptr) return ReadPacked(*packed, "packed", pass);
  return Gather(
      queries.size(), [&](int i) -> const v1::Vector& { return queries[i]; },
      [&](int i) { return fmt::format("{}[{}]", field, i); }, names, pass);
}

}  // namespace robustnn::server
