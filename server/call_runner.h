#ifndef ROBUSTNN_SERVER_CALL_RUNNER_H_
#define ROBUSTNN_SERVER_CALL_RUNNER_H_

#include <cstddef>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/runtime/cancellation.h"
#include "prometheus/registry.h"
#include "server/admission_gate.h"
#include "server/call_metrics.h"
#include "server/caller_watch.h"

namespace robustnn::server {

// Does for one method what every call needs, whatever its transport: admission, cancellation,
// catching exceptions, metrics and the log. Thread-safe.
class CallRunner {
 public:
  using Handler = absl::FunctionRef<absl::Status(const Cancellation&)>;

  // `gate` is null for a method that is cheap and must answer under overload. It and `registry`
  // must outlive the runner.
  CallRunner(const std::string& method, AdmissionGate* gate, prometheus::Registry& registry);

  // Runs `handler` on this thread. The returned status has a printable message of bounded length.
  absl::Status Run(size_t request_bytes, CallerWatch& caller, Handler handler);

 private:
  absl::Status AdmitAndRun(size_t request_bytes, CallerWatch& caller, Handler handler);

  const std::string method_;
  AdmissionGate* const gate_;
  CallMetrics metrics_;
};

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_CALL_RUNNER_H_
