#include "server/call_runner.h"

#include <chrono>
#include <exception>
#include <new>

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

CallRunner::CallRunner(const std::string& method, prometheus::Registry& registry)
    : method_(method), metrics_(registry, method) {}

absl::Status CallRunner::Run(CallerWatch& caller, Handler handler) {
  const auto start = std::chrono::steady_clock::now();
  const absl::Status status =
      CatchExceptions([&] { return handler(Cancellation([&caller] { return caller.GaveUp(); })); });
  return Report(absl::IsCancelled(status) ? caller.Reason() : status, std::chrono::steady_clock::now() - start);
}

absl::Status CallRunner::Report(const absl::Status& status, std::chrono::duration<double> elapsed) {
  metrics_.Record(status.code(), elapsed);
  if (status.ok()) return status;

  absl::Status printable(status.code(), Printable(status.message()));
  // Clients' own mistakes stay out of the default log, or any client could flood it.
  spdlog::log(absl::IsInternal(status) ? spdlog::level::err : spdlog::level::debug, "{} failed: {}", method_,
              printable.ToString());
  return printable;
}

}  // namespace robustnn::server
