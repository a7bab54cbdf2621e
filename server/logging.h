#ifndef ROBUSTNN_SERVER_LOGGING_H_
#define ROBUSTNN_SERVER_LOGGING_H_

#include <string_view>

#include "spdlog/common.h"

namespace robustnn::server {

// Sends the log, gRPC's and protobuf's included, to standard error.
void SetUpLogging(spdlog::level::level_enum level);

// Logs at any level. For the bound addresses and readiness, which scripts wait for.
void Announce(std::string_view message);

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_LOGGING_H_
