#ifndef ROBUSTNN_CORE_RECORDS_POINT_BATCH_H_
#define ROBUSTNN_CORE_RECORDS_POINT_BATCH_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "core/distance/vectors.h"
#include "core/records/payload.h"

namespace robustnn {

// Points on their way in or out, as columns.
struct PointBatch {
  ElementType type = ElementType::kFloat32;
  // 0 if the vectors are sparse, or were left out.
  size_t dimension = 0;
  std::vector<std::string> ids;
  // The vectors, row after row.
  std::string data;
  // One for each id.
  std::vector<EncodedPayload> payloads;
  // As in VectorsView, if the vectors are sparse.
  std::vector<size_t> starts = {0};

  size_t size() const { return ids.size(); }
  bool has_vectors() const { return dimension > 0 || vectors().sparse(); }
  VectorsView vectors() const { return {type, dimension, size(), data.data(), starts.data()}; }
  std::string_view VectorBytes(size_t row) const { return vectors().Bytes(row); }

  // `vector` is one row, with values that `type` can hold. Returns about how many bytes the point takes.
  size_t Add(std::string id, VectorsView vector, EncodedPayload payload);
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_RECORDS_POINT_BATCH_H_
