#ifndef ROBUSTNN_CLIENT_CLI_HEALTH_H_
#define ROBUSTNN_CLIENT_CLI_HEALTH_H_

#include "absl/status/status.h"
#include "client/cli/printer.h"
#include "client/cpp/client.h"
#include "core/runtime/status_macros.h"

namespace robustnn::cli {

struct HealthCommand {};

inline absl::Status Run(const HealthCommand& /*command*/, const client::Client& client, const Output& output) {
  RETURN_IF_ERROR(client.CheckHealth());
  return PrintRecord(output, {{"serving", true}});
}

}  // namespace robustnn::cli

#endif  // ROBUSTNN_CLIENT_CLI_HEALTH_H_
