#include "server/call_runner.h"

#include <chrono>
#include <exception>
#include <new>

#include "core/runtime/status_macros.h"
#include "fmt/core.h"
#include "server/printable.h"
#include "spdlog/spdlog.h"

namespace robustnn::server {
namespace {

absl::Status CatchExceptions(absl::FunctionRef<absl::Status()> work) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("the server is out of memory; send less at once");
  } catch (const std::exception& error) {
    return absl::InternalError(fmt::format("unexpected failure: {}", error.what()));
  } catch (...) {
    return absl::InternalError("unexpected failure");
  }
}

}  // namespace

CallRunner::CallRunner(const std::string& method, AdmissionGate* gate, prometheus::Registry& registry)
    : method_(method), gate_(gate), metrics_(registry, method) {}

absl::Status CallRunner::Run(size_t request_bytes, CallerWatch& caller, Handler handler) {
  const auto start = std::chrono::steady_clock::now();
  absl::Status status = CatchExceptions([&] { return AdmitAndRun(request_bytes, caller, handler); });
  if (absl::IsCancelled(status)) status = caller.Reason();
  metrics_.Record(status.code(), std::chrono::steady_clock::now() - start);
  if (status.ok()) return status;

  status = absl::Status(status.code(), Printable(status.message()));
  // Clients' own mistakes stay out of the default log, or any client could flood it.
  spdlog::log(absl::IsInternal(status) ? spdlog::level::err : spdlog::level::debug, "{} failed: {}", method_,
              status.ToString());
  return status;
}

absl::Status CallRunner::AdmitAndRun(size_t request_bytes, CallerWatch& caller, Handler handler) {
  const Cancellation cancellation([&caller] { return caller.GaveUp(); });
  AdmissionGate::Pass pass;
  if (gate_ != nullptr) {
    ASSIGN_OR_RETURN(pass, gate_->Enter(request_bytes, cancellation));
  }
  // A write does not poll, so this is the last chance to skip one that nobody waits for.
  if (cancellation.Requested()) return absl::CancelledError();
  return handler(cancellation);
}

}  // namespace robustnn::server
