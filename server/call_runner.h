#ifndef ROBUSTNN_SERVER_CALL_RUNNER_H_
#define ROBUSTNN_SERVER_CALL_RUNNER_H_

#include <chrono>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/runtime/cancellation.h"
#include "prometheus/registry.h"
#include "server/call_metrics.h"
#include "server/caller_watch.h"

namespace robustnn::server {

// Gives the calls of one method their cancellation, catches their exceptions, and counts and logs
// their outcomes. The statuses returned have a printable message of bounded length. Thread-safe.
class CallRunner {
 public:
  using Handler = absl::FunctionRef<absl::Status(const Cancellation&)>;

  // `registry` must outlive the runner.
  CallRunner(const std::string& method, prometheus::Registry& registry);

  // Runs `handler` on this thread, and reports what it returns.
  absl::Status Run(CallerWatch& caller, Handler handler);

  absl::Status Report(const absl::Status& status, std::chrono::duration<double> elapsed);

 private:
  const std::string method_;
  CallMetrics metrics_;
};

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_CALL_RUNNER_H_
