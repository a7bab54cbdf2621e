#ifndef ROBUSTNN_SERVER_FLAGS_H_
#define ROBUSTNN_SERVER_FLAGS_H_

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/records/shard.h"
#include "server/api_keys.h"
#include "server/listen_address.h"
#include "server/tls.h"
#include "spdlog/common.h"

namespace robustnn::server {

struct Flags {
  ListenAddress listen;
  // Unset when metrics are off.
  std::optional<ListenAddress> metrics_listen;
  // Unset when HTTP is off.
  std::optional<ListenAddress> http_listen;
  std::vector<std::string> http_hosts;

  // Empty when nothing is kept on disk.
  std::filesystem::path data_dir;
  // Empty when there are no snapshots.
  std::filesystem::path snapshot_dir;

  // The URL of a shared store, which may hold a password. Empty if the server has its own.
  std::string store;
  int log_retention_seconds = 3600;
  Shard shard;
  // The gRPC targets of each shard. Empty if there is only one.
  std::vector<std::vector<std::string>> shard_addresses;
  // Empty to expect each target's own name in its certificate.
  std::string peer_name;

  size_t threads = 1;
  size_t max_queue = 0;
  // For the whole process, in bytes.
  size_t memory_budget = 0;
  // Of one processor.
  double recall_check_share = 0.01;

  TlsFiles tls;
  KeyFiles keys;
  bool allow_anonymous = false;

  spdlog::level::level_enum log_level = spdlog::level::info;
};

// Returns the flags or else, after printing the help, the version or a mistake, the exit status.
std::variant<Flags, int> ParseFlags(int argc, const char* const* argv);

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_FLAGS_H_
