#include "core/records/point_batch.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <utility>

#include "core/runtime/page_allocator.h"

namespace robustnn {

namespace {

void AppendAs(ElementType type, VectorsView vector, std::string& data) {
  if (vector.type == type) {
    data.append(vector.Bytes(0));
    return;
  }
  const std::span values = ThreadScratch<float, PointBatch>(vector.dimension);
  vector.CopyRow(0, values.data());
  if (type == ElementType::kFloat32) {
    data.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
  } else {
    std::ranges::transform(values, std::back_inserter(data), [](float value) { return static_cast<uint8_t>(value); });
  }
}

}  // namespace

size_t PointBatch::Add(std::string id, VectorsView vector, EncodedPayload payload) {
  const size_t before = data.size();
  if (has_vectors()) AppendAs(type, vector, data);
  if (vectors().sparse()) starts.push_back(data.size());
  const size_t bytes = (2 * sizeof(std::string)) + id.size() + (data.size() - before) + payload.size();
  ids.push_back(std::move(id));
  payloads.push_back(std::move(payload));
  return bytes;
}

}  // namespace robustnn
