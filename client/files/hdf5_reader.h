#ifndef ROBUSTNN_CLIENT_FILES_HDF5_READER_H_
#define ROBUSTNN_CLIENT_FILES_HDF5_READER_H_

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/files/input_file.h"
#include "client/files/vector_reader.h"

namespace robustnn::files {

inline bool IsHdf5(std::string_view magic) { return magic.starts_with("\x89HDF\r\n\x1a\n"); }

// Reads one numeric dataset as an array. With no `dataset`, that is the only one there is, or else, as
// ann-benchmarks names them, "train", or "test" for `queries`. For one thread in the whole process.
absl::StatusOr<std::unique_ptr<VectorReader>> OpenHdf5Reader(InputFile file, const std::string& path,
                                                             std::string dataset, bool queries);

}  // namespace robustnn::files

#endif  // ROBUSTNN_CLIENT_FILES_HDF5_READER_H_
