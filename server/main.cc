// robustnn-server: the engine behind a gRPC port and a metrics port, until a signal stops it.

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <exception>
#include <memory>
#include <string>
#include <variant>

#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "core/collection/catalog.h"
#include "core/runtime/status_macros.h"
#include "prometheus/registry.h"
#include "server/admission_gate.h"
#include "server/available_memory.h"
#include "server/flags.h"
#include "server/grpc_endpoint.h"
#include "server/logging.h"
#include "server/metrics_endpoint.h"
#include "server/state_collector.h"
#include "spdlog/spdlog.h"

namespace robustnn::server {
namespace {

// Well inside the ten seconds that Docker allows before SIGKILL.
constexpr std::chrono::seconds kDrainTime(5);

// Threads inherit the mask, so if this precedes them all, only sigwait ever sees these signals.
sigset_t BlockStopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

absl::Status Serve(const Flags& flags) {
  const sigset_t stop_signals = BlockStopSignals();
  // A closed log pipe is no reason to stop serving.
  std::signal(SIGPIPE, SIG_IGN);

  Catalog catalog({.threads = flags.admission.running, .memory_bytes = AvailableMemory()});
  AdmissionGate gate(flags.admission);
  const auto registry = std::make_shared<prometheus::Registry>();
  std::unique_ptr<MetricsEndpoint> metrics;
  if (flags.metrics_listen) {
    const auto state = std::make_shared<StateCollector>(catalog, gate);
    ASSIGN_OR_RETURN(metrics, MetricsEndpoint::Start(*flags.metrics_listen, {registry, state}));
  }
  ASSIGN_OR_RETURN(const auto api, GrpcEndpoint::Start(flags.listen, catalog, gate, *registry));

  spdlog::info("robustnn-server {} with --threads {} --max-queue {}", ROBUSTNN_VERSION, flags.admission.running,
               flags.admission.waiting);
  if (metrics) Announce("metrics on " + metrics->address().ToString());
  // Last, so that whoever waits for this line has seen the others.
  Announce("listening on " + api->address().ToString());

  int received = 0;
  sigwait(&stop_signals, &received);
  spdlog::info("stopping on {}", received == SIGTERM ? "SIGTERM" : "SIGINT");
  api->ReportNotServing();
  if (!gate.Drain(kDrainTime)) spdlog::warn("cancelling the calls unfinished after {} s", kDrainTime.count());
  return absl::OkStatus();
}

int Main(int argc, const char* const* argv) {
  // Debian's Abseil leaves this on in release builds, and gRPC would pay for it on every lock.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  const std::variant<Flags, int> parsed = ParseFlags(argc, argv);
  if (const int* exit_status = std::get_if<int>(&parsed)) return *exit_status;
  const auto& flags = std::get<Flags>(parsed);
  SetUpLogging(flags.log_level);
  const absl::Status status = Serve(flags);
  if (!status.ok()) spdlog::error(std::string(status.message()));
  return status.ok() ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace
}  // namespace robustnn::server

int main(int argc, char** argv) {
  try {
    return robustnn::server::Main(argc, argv);
  } catch (const std::exception& error) {
    spdlog::critical(error.what());
    return EXIT_FAILURE;
  }
}
