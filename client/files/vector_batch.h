#ifndef ROBUSTNN_CLIENT_FILES_VECTOR_BATCH_H_
#define ROBUSTNN_CLIENT_FILES_VECTOR_BATCH_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "robustnn/v1/payload.pb.h"
#include "robustnn/v1/vectors.pb.h"

namespace robustnn::files {

// Consecutive rows of a file, one after another in one buffer.
struct VectorBatch {
  size_t dimension = 1;
  std::variant<std::vector<float>, std::vector<uint8_t>> values;
  // Instead of `values`, if the dimension is 0.
  std::vector<v1::Vector> sparse;
  // Each has an entry for every row, or is empty if the file has none.
  std::vector<std::string> ids;
  std::vector<v1::Payload> payloads;

  size_t rows() const {
    if (dimension == 0) return sparse.size();
    return std::visit([](const auto& elements) { return elements.size(); }, values) / dimension;
  }
};

}  // namespace robustnn::files

#endif  // ROBUSTNN_CLIENT_FILES_VECTOR_BATCH_H_
