#ifndef ROBUSTNN_CLIENT_FILES_VECS_READER_H_
#define ROBUSTNN_CLIENT_FILES_VECS_READER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "client/files/array_layout.h"
#include "client/files/input_file.h"
#include "client/files/vector_reader.h"

namespace robustnn::files {

// Reads rows that each start with their dimension, as four little-endian bytes. `layout` has no shape yet.
absl::StatusOr<std::unique_ptr<VectorReader>> OpenVecsReader(InputFile file, ArrayLayout layout);

}  // namespace robustnn::files

#endif  // ROBUSTNN_CLIENT_FILES_VECS_READER_H_
