#ifndef ROBUSTNN_CLIENT_FILES_ARRAY_READER_H_
#define ROBUSTNN_CLIENT_FILES_ARRAY_READER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "client/files/array_layout.h"
#include "client/files/input_file.h"
#include "client/files/vector_reader.h"

namespace robustnn::files {

// For any reader of arrays. The first refuses a shape that is empty or absurd, and the second turns whole
// rows, from `first_row` on, into a batch.
absl::StatusOr<VectorFileInfo> DescribeArray(const InputFile& file, const ArrayLayout& layout);
absl::StatusOr<VectorBatch> DecodeRows(const InputFile& file, const ArrayLayout& layout, const VectorFileInfo& info,
                                       size_t first_row, std::vector<uint8_t> stored);

// Reads the array that starts at the position of `file` and runs to its end. The first axis counts
// rows and the others are flattened in C order; an array with one axis is one row. uint8 elements
// stay bytes and all others become float32.
//
// Each row of an array in Fortran order is spread over the whole file, so such an array is read
// `window_bytes` at a time, in one pass over the file for each window.
absl::StatusOr<std::unique_ptr<VectorReader>> OpenArrayReader(InputFile file, ArrayLayout layout,
                                                              size_t window_bytes = size_t{256} << 20);

}  // namespace robustnn::files

#endif  // ROBUSTNN_CLIENT_FILES_ARRAY_READER_H_
