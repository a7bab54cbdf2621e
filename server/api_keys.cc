#include "server/api_keys.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "core/runtime/refusal.h"
#include "core/runtime/status_macros.h"
#include "server/secret_file.h"

namespace robustnn::server {
namespace {

// Well inside the 8 KiB of metadata that a call may have.
constexpr size_t kKeyBytes = 1024;
constexpr absl::string_view kScheme = "Bearer ";

}  // namespace

absl::StatusOr<ApiKeys> ApiKeys::Load(const KeyFiles& files) {
  ApiKeys keys;
  RETURN_IF_ERROR(keys.AddFile("--api-key-file", files.read_write, Access::kWrite));
  RETURN_IF_ERROR(keys.AddFile("--read-key-file", files.read_only, Access::kRead));
  RETURN_IF_ERROR(keys.AddVariable("ROBUSTNN_API_KEY", Access::kWrite));
  RETURN_IF_ERROR(keys.AddVariable("ROBUSTNN_READ_KEY", Access::kRead));
  return keys;
}

absl::Status ApiKeys::AddFile(std::string_view flag, const std::filesystem::path& path, Access access) {
  if (path.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::string lines, ReadSecretFile(flag, path));
  return Add(flag, lines, access);
}

absl::Status ApiKeys::AddVariable(const char* name, Access access) {
  const char* lines = std::getenv(name);
  return lines == nullptr ? absl::OkStatus() : Add(name, lines, access);
}

absl::Status ApiKeys::Add(std::string_view source, std::string_view lines, Access access) {
  const size_t before = keys_.size();
  size_t number = 0;
  for (const absl::string_view line : absl::StrSplit(absl::string_view(lines.data(), lines.size()), '\n')) {
    ++number;
    const absl::string_view key = absl::StripAsciiWhitespace(line);
    if (key.empty()) continue;
    if (key.size() > kKeyBytes || !std::ranges::all_of(key, absl::ascii_isgraph)) {
      return Invalid("line {} of {} is not a key: use up to {} printable ASCII characters, with no spaces", number,
                     source, kKeyBytes);
    }
    const Digest digest = DigestOf({key.data(), key.size()});
    if (std::ranges::any_of(keys_,
                            [&](const Key& other) { return other.digest == digest && other.access != access; })) {
      return Invalid("line {} of {} is both a read-write and a read-only key; use different keys", number, source);
    }
    if (std::ranges::all_of(keys_, [&](const Key& other) { return other.access < access; })) own_ = std::string(key);
    keys_.push_back({digest, access});
  }
  if (keys_.size() == before) return Invalid("{} is set but holds no key; give it one, or leave it out", source);
  return absl::OkStatus();
}

absl::Status ApiKeys::Check(std::string_view authorization, Access wanted) const {
  if (keys_.empty()) return absl::OkStatus();
  if (!absl::StartsWithIgnoreCase({authorization.data(), authorization.size()}, kScheme)) {
    return absl::UnauthenticatedError("this server needs an API key; send the metadata 'authorization: Bearer KEY'");
  }
  const Digest given = DigestOf(authorization.substr(kScheme.size()));
  const Key* match = nullptr;
  for (const Key& key : keys_) {
    if (CRYPTO_memcmp(key.digest.data(), given.data(), given.size()) == 0) match = &key;
  }
  if (match == nullptr) return absl::UnauthenticatedError("the API key is not one of this server's");
  if (match->access < wanted) return absl::PermissionDeniedError("the API key may only read; use a read-write key");
  return absl::OkStatus();
}

ApiKeys::Digest ApiKeys::DigestOf(std::string_view key) {
  static_assert(sizeof(Digest) == SHA256_DIGEST_LENGTH);
  Digest digest{};
  if (SHA256(reinterpret_cast<const unsigned char*>(key.data()), key.size(), digest.data()) == nullptr) {
    throw std::runtime_error("OpenSSL cannot compute SHA-256");
  }
  return digest;
}

}  // namespace robustnn::server
