#ifndef ROBUSTNN_CLIENT_FILES_NPY_HEADER_H_
#define ROBUSTNN_CLIENT_FILES_NPY_HEADER_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "client/files/array_layout.h"
#include "client/files/input_file.h"

namespace robustnn::files {

bool IsNpy(std::string_view first_bytes);

// Reads the header of a NumPy .npy file of version 1, 2 or 3, leaving `file` at the first element.
absl::StatusOr<ArrayLayout> ReadNpyHeader(InputFile& file);

}  // namespace robustnn::files

#endif  // ROBUSTNN_CLIENT_FILES_NPY_HEADER_H_
