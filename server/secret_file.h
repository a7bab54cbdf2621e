#ifndef ROBUSTNN_SERVER_SECRET_FILE_H_
#define ROBUSTNN_SERVER_SECRET_FILE_H_

#include <filesystem>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace robustnn::server {

// The whole of a small file that `flag` named. An error quotes neither the contents nor the path,
// which might be a key given in the wrong place.
absl::StatusOr<std::string> ReadSecretFile(std::string_view flag, const std::filesystem::path& path);

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_SECRET_FILE_H_
