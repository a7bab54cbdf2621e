#include "server/dispatcher.h"

#include <algorithm>
#include <utility>

#include "core/runtime/status_macros.h"
#include "fmt/core.h"

namespace robustnn::server {
namespace {

// A read's bytes are held as parsed and as the engine's arguments.
constexpr size_t kReadCopies = 2;

}  // namespace

Dispatcher::Dispatcher(const Backend& backend, ApiKeys keys, Gates& gates, prometheus::Registry& registry)
    : backend_(backend), keys_(std::move(keys)), gates_(gates) {
  for (const Method& method : Methods()) runners_.emplace_back(method.descriptor->name(), registry);
}

absl::Status Dispatcher::Serve(const Method& method, std::string_view authorization, CallerWatch& caller,
                               Exchange& exchange) {
  return RunnerOf(method).Run(caller, [&](const Cancellation& cancellation) -> absl::Status {
    RETURN_IF_ERROR(keys_.Check(authorization, method.access));
    ASSIGN_OR_RETURN(Pass pass, Admit(method, exchange, cancellation));
    // Not every write polls, so this is the last chance to skip one that nobody waits for.
    if (cancellation.Requested()) return absl::CancelledError();
    return method.serve({backend_, cancellation, pass, caller.deadline()}, method.access, exchange);
  });
}

absl::StatusOr<Pass> Dispatcher::Admit(const Method& method, Exchange& exchange, const Cancellation& cancellation) {
  AdmissionGate& gate = gates_.*method.GateOn(backend_);
  const size_t bytes = exchange.request_bytes();
  const size_t copies = bytes * (method.gate == &Gates::writes ? kWriteCopies : kReadCopies);
  const size_t most = gate.limits().working_bytes;
  ASSIGN_OR_RETURN(const size_t objects,
                   exchange.Weigh(*method.descriptor->input_type(), most - std::min(most, copies)));
  return gate.Enter({.request_bytes = bytes, .working_bytes = copies + objects}, cancellation);
}

absl::Status Dispatcher::Authorize(const Method& method, std::string_view authorization) {
  const absl::Status status = keys_.Check(authorization, method.access);
  return status.ok() ? status : Refuse(method, status);
}

absl::Status Dispatcher::Refuse(const Method& method, const absl::Status& status) {
  return RunnerOf(method).Report(status, /*elapsed=*/{});
}

absl::StatusOr<Pass> Dispatcher::OpenStream(const Method& method, std::string_view authorization) {
  absl::StatusOr<Pass> pass = AdmitStream(method, authorization);
  if (!pass.ok()) return Refuse(method, pass.status());
  return pass;
}

absl::StatusOr<Pass> Dispatcher::AdmitStream(const Method& method, std::string_view authorization) {
  RETURN_IF_ERROR(keys_.Check(authorization, method.access));
  absl::StatusOr<Pass> pass = gates_.streams.Enter({}, {});
  if (!absl::IsResourceExhausted(pass.status())) return pass;
  return absl::ResourceExhaustedError(fmt::format(
      "{} streams are open, which is the limit; close one, or use single calls", gates_.streams.limits().running));
}

}  // namespace robustnn::server
