#ifndef ROBUSTNN_CLIENT_FILES_BINARY_FORMATS_H_
#define ROBUSTNN_CLIENT_FILES_BINARY_FORMATS_H_

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/files/input_file.h"
#include "client/files/vector_reader.h"

namespace robustnn::files {

struct BinaryOptions {
  // In place of the path's, with or without the dot.
  std::string extension;
  // For HDF5. The default is "train", or "test" for `queries`.
  std::string dataset;
  bool queries = false;
};

// Takes `file` if it is .npy, IDX or HDF5, which `magic` shows, or .fvecs, .bvecs, .ivecs, .fbin, .u8bin,
// .i8bin or .ibin, which only the extension shows. Otherwise it returns null.
absl::StatusOr<std::unique_ptr<VectorReader>> OpenBinary(InputFile& file, std::string_view magic,
                                                         const std::string& path, const BinaryOptions& options);

}  // namespace robustnn::files

#endif  // ROBUSTNN_CLIENT_FILES_BINARY_FORMATS_H_
