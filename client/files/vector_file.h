#ifndef ROBUSTNN_CLIENT_FILES_VECTOR_FILE_H_
#define ROBUSTNN_CLIENT_FILES_VECTOR_FILE_H_

#include <memory>
#include <string>
#include <variant>

#include "absl/status/statusor.h"
#include "client/files/file_options.h"
#include "client/files/ratings_reader.h"
#include "client/files/vector_batch.h"
#include "client/files/vector_reader.h"

namespace robustnn::files {

// Opens a file in any of the formats of docs/files.md, plain or gzipped, or "-" for standard input. A
// truncated array or damaged gzip data is refused here, before any row is delivered, unless it is a pipe.
absl::StatusOr<std::unique_ptr<VectorReader>> OpenVectorFile(const std::string& path, const FileOptions& options = {});

// Opens a file for a sparse collection. A table of ratings is read whole, and JSON Lines are left to a reader.
using SparseFile = std::variant<RatingTable, std::unique_ptr<VectorReader>>;
absl::StatusOr<SparseFile> OpenSparseFile(const std::string& path, const FileOptions& options = {});

// Reads a whole file into memory.
absl::StatusOr<VectorBatch> ReadVectorFile(const std::string& path, const FileOptions& options = {});

}  // namespace robustnn::files

#endif  // ROBUSTNN_CLIENT_FILES_VECTOR_FILE_H_
