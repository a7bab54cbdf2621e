#ifndef ROBUSTNN_SERVER_FLAGS_H_
#define ROBUSTNN_SERVER_FLAGS_H_

#include <optional>
#include <variant>

#include "server/admission_gate.h"
#include "server/listen_address.h"
#include "spdlog/common.h"

namespace robustnn::server {

struct Flags {
  ListenAddress listen;
  // Unset when metrics are off.
  std::optional<ListenAddress> metrics_listen;
  // `running` is also the engine's thread count.
  AdmissionLimits admission;
  spdlog::level::level_enum log_level = spdlog::level::info;
};

// Returns the flags or else, after printing the help, the version or a mistake, the exit status.
std::variant<Flags, int> ParseFlags(int argc, const char* const* argv);

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_FLAGS_H_
