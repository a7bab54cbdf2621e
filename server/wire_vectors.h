#ifndef ROBUSTNN_SERVER_WIRE_VECTORS_H_
#define ROBUSTNN_SERVER_WIRE_VECTORS_H_

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/distance/coordinate_names.h"
#include "core/distance/vectors.h"
#include "robustnn/v1/vectors.pb.h"
#include "server/admission_gate.h"
#include "server/wire_ratings.h"

// Reads the vectors of a request. Only their shape on the wire is checked here, with
// INVALID_ARGUMENT naming the field; the engine checks dimensions and values. The `names` of a sparse
// collection have dimension 0.
namespace robustnn::server {

// Rows for the engine. Packed rows stay in their request, which must outlive this; rows sent one by
// one are gathered into a buffer that this owns.
class WireVectors {
 public:
  explicit WireVectors(VectorsView borrowed) : view_(borrowed) {}
  WireVectors(std::vector<float> gathered, size_t dimension)
      : gathered_(std::make_unique<std::vector<float>>(std::move(gathered))),
        view_(VectorsView::Of(*gathered_, dimension)) {}

  explicit WireVectors(SparseRows rows)
      : sparse_(std::make_unique<SparseRows>(std::move(rows))), view_(sparse_->view()) {}

  VectorsView view() const { return view_; }

 private:
  // Behind a pointer, so that this can be moved but not copied away from the buffer that it views.
  std::unique_ptr<const std::vector<float>> gathered_;
  std::unique_ptr<const SparseRows> sparse_;
  VectorsView view_;
};

using VectorAt = absl::FunctionRef<const v1::Vector&(int)>;

// `field` is the name to use in an error.
absl::StatusOr<ElementType> ReadElementType(v1::ElementType type, std::string_view field);
v1::ElementType WriteElementType(ElementType type);

// One row, which stays in `query` unless its values are named.
absl::StatusOr<WireVectors> ReadQuery(const v1::Vector& query, const CoordinateNames& names);

absl::StatusOr<WireVectors> ReadPacked(const v1::PackedVectors& packed, std::string_view field, Pass& pass);

// At least one row, each in any form. Those that grow on becoming floats take memory from `pass`.
absl::StatusOr<WireVectors> Gather(int count, VectorAt vector_at, absl::FunctionRef<std::string(int)> field_at,
                                   const CoordinateNames& names, Pass& pass);

// A batch is either a list or packed.
absl::Status CheckOneForm(std::string_view list_field, bool has_list, bool has_packed);

// The `queries` and `packed` fields of a request, of which one must be set. `packed` is null if unset.
absl::StatusOr<WireVectors> ReadQueries(const google::protobuf::RepeatedPtrField<v1::Vector>& queries,
                                        const v1::PackedVectors* packed, const CoordinateNames& names, Pass& pass,
                                        std::string_view field = "queries");

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_WIRE_VECTORS_H_
