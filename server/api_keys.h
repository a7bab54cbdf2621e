#ifndef ROBUSTNN_SERVER_API_KEYS_H_
#define ROBUSTNN_SERVER_API_KEYS_H_

#include <array>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace robustnn::server {

enum class Access { kRead, kWrite };

// Each is empty if its flag was not given.
struct KeyFiles {
  std::filesystem::path read_write;
  std::filesystem::path read_only;
};

// The keys that callers may present. It compares only their digests, and no message quotes a key.
// Thread-safe once filled.
class ApiKeys {
 public:
  // From the files, ROBUSTNN_API_KEY and ROBUSTNN_READ_KEY. A source that is given must hold a key.
  static absl::StatusOr<ApiKeys> Load(const KeyFiles& files);

  // `lines` has one key a line, and at least one. `source` is the name to use in an error.
  absl::Status Add(std::string_view source, std::string_view lines, Access access);

  // With no keys, everyone may do everything.
  bool empty() const { return keys_.empty(); }

  // What this server presents to its peers: its first read-write key or, with none, its first key.
  const std::string& own() const { return own_; }

  // `authorization` is the header's value, empty if there is none. UNAUTHENTICATED or PERMISSION_DENIED.
  absl::Status Check(std::string_view authorization, Access wanted) const;

 private:
  // Equal in length whatever the key, so that a comparison's time tells nothing of it.
  using Digest = std::array<unsigned char, 32>;
  struct Key {
    Digest digest;
    Access access;
  };

  static Digest DigestOf(std::string_view key);
  absl::Status AddFile(std::string_view flag, const std::filesystem::path& path, Access access);
  absl::Status AddVariable(const char* name, Access access);

  std::vector<Key> keys_;
  std::string own_;
};

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_API_KEYS_H_
