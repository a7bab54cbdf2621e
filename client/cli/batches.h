#ifndef ROBUSTNN_CLIENT_CLI_BATCHES_H_
#define ROBUSTNN_CLIENT_CLI_BATCHES_H_

#include <algorithm>
#include <cstddef>
#include <span>
#include <variant>

#include "client/cpp/vectors.h"
#include "client/files/vector_batch.h"
#include "client/files/vector_reader.h"

namespace robustnn::cli {

inline size_t RowBytes(const files::VectorFileInfo& info) {
  return info.dimension * (info.holds_bytes ? 1 : sizeof(float));
}

// How many rows to read and send at a time.
inline size_t BatchRows(const files::VectorFileInfo& info) {
  constexpr size_t kBytes = size_t{2} << 20;
  // A payload may be far larger than its vector.
  const size_t most = info.has_payloads ? 1000 : 10'000;
  return std::clamp<size_t>(kBytes / std::max<size_t>(RowBytes(info), 1), 1, most);
}

inline client::Vectors View(const files::VectorBatch& batch) {
  return std::visit([&](const auto& values) { return client::Vectors(std::span(values), batch.dimension); },
                    batch.values);
}

}  // namespace robustnn::cli

#endif  // ROBUSTNN_CLIENT_CLI_BATCHES_H_
