#ifndef ROBUSTNN_SERVER_DISPATCHER_H_
#define ROBUSTNN_SERVER_DISPATCHER_H_

#include <deque>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "prometheus/registry.h"
#include "server/api_keys.h"
#include "server/call_runner.h"
#include "server/caller_watch.h"
#include "server/exchange.h"
#include "server/gates.h"
#include "server/handlers.h"
#include "server/methods.h"

namespace robustnn::server {

// The way in for every transport. It checks a call's key, admits it, and only then parses and handles
// it. `authorization` is that header's value, or empty. Thread-safe.
class Dispatcher {
 public:
  // `gates`, `registry` and what `backend` refers to must outlive this.
  Dispatcher(const Backend& backend, ApiKeys keys, Gates& gates, prometheus::Registry& registry);

  // Serves one call, or one message of a stream, on this thread.
  absl::Status Serve(const Method& method, std::string_view authorization, CallerWatch& caller, Exchange& exchange);

  // Checks the key alone, so that a transport need not receive a request that Serve would refuse.
  absl::Status Authorize(const Method& method, std::string_view authorization);
  // Counts a call that the transport itself refuses, and returns its status.
  absl::Status Refuse(const Method& method, const absl::Status& status);

  // The right to keep a stream open, to be had before reading from it.
  absl::StatusOr<Pass> OpenStream(const Method& method, std::string_view authorization);

  const Backend& backend() const { return backend_; }
  const Gates& gates() const { return gates_; }

 private:
  absl::StatusOr<Pass> Admit(const Method& method, Exchange& exchange, const Cancellation& cancellation);
  absl::StatusOr<Pass> AdmitStream(const Method& method, std::string_view authorization);
  CallRunner& RunnerOf(const Method& method) { return runners_[method.descriptor->index()]; }

  const Backend backend_;
  const ApiKeys keys_;
  Gates& gates_;
  std::deque<CallRunner> runners_;
};

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_DISPATCHER_H_
