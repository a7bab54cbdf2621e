#include "server/secret_file.h"

#include <cerrno>
#include <fstream>
#include <system_error>

#include "core/runtime/refusal.h"

namespace robustnn::server {

absl::StatusOr<std::string> ReadSecretFile(std::string_view flag, const std::filesystem::path& path) {
  constexpr size_t kLargest = size_t{1} << 20;
  std::string contents(kLargest + 1, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(contents.data(), static_cast<std::streamsize>(contents.size()));
  if (file.good()) return Invalid("the file given to {} has more than {} bytes; is it the right one?", flag, kLargest);
  if (!file.eof()) return Invalid("cannot read the file given to {}: {}", flag, std::generic_category().message(errno));
  return contents.substr(0, file.gcount());
}

}  // namespace robustnn::server
