#ifndef ROBUSTNN_CLIENT_FILES_IDX_HEADER_H_
#define ROBUSTNN_CLIENT_FILES_IDX_HEADER_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "client/files/array_layout.h"
#include "client/files/input_file.h"

namespace robustnn::files {

bool IsIdx(std::string_view first_bytes);

// Reads the header of an IDX file, the format of MNIST, leaving `file` at the first element.
absl::StatusOr<ArrayLayout> ReadIdxHeader(InputFile& file);

}  // namespace robustnn::files

#endif  // ROBUSTNN_CLIENT_FILES_IDX_HEADER_H_
