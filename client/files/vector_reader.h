#ifndef ROBUSTNN_CLIENT_FILES_VECTOR_READER_H_
#define ROBUSTNN_CLIENT_FILES_VECTOR_READER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/files/vector_batch.h"
#include "robustnn/v1/collections.pb.h"

namespace robustnn::files {

// What a reader will deliver.
struct VectorFileInfo {
  // At least 1, but for FileOptions::may_be_empty. A pipe whose format has no header does not tell its rows.
  std::optional<size_t> rows;
  // 0 if the vectors are sparse, which queries never are.
  size_t dimension = 0;
  // Whether batches hold uint8 rather than float32.
  bool holds_bytes = false;
  // Whether batches have those columns.
  bool has_ids = false;
  bool has_payloads = false;
  // How the file was understood, for the user: ".npy, float64".
  std::string format;
  // The axes of one row, if the file tells them.
  std::vector<uint32_t> shape;
  bool is_table = false;
  // Whether the ids are only a data frame's index, which every such file is likely to repeat.
  bool ids_are_index = false;
  // What a header calls the coordinates, or empty.
  std::vector<std::string> names;
  // What else the user should know about the reading, as sentences.
  std::vector<std::string> notes;
  // Those of the collection that the file was exported from.
  std::optional<v1::CollectionSettings> settings;
};

// Delivers a file's vectors in order, a batch at a time, so that the file may be larger than memory.
// One thread at a time may use a reader. Errors name the file and the cause, and end the reading.
class VectorReader {
 public:
  VectorReader() = default;
  VectorReader(const VectorReader&) = delete;
  VectorReader& operator=(const VectorReader&) = delete;
  virtual ~VectorReader() = default;

  virtual const VectorFileInfo& info() const = 0;

  // The next `max_rows` rows, or those that remain: none at the end of the file.
  virtual absl::StatusOr<VectorBatch> Read(size_t max_rows) = 0;
};

}  // namespace robustnn::files

#endif  // ROBUSTNN_CLIENT_FILES_VECTOR_READER_H_
