// robustnn-server: the engine behind a gRPC port and a metrics port, until a signal stops it.

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <exception>
#include <memory>
#include <string>
#include <utility>
#include <variant>

#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "core/collection/catalog.h"
#include "core/collection/snapshots.h"
#include "core/runtime/refusal.h"
#include "core/runtime/status_macros.h"
#include "core/storage/postgres_store.h"
#include "core/storage/rocks_store.h"
#include "grpc/grpc.h"
#include "prometheus/registry.h"
#include "server/api_keys.h"
#include "server/cluster/peers.h"
#include "server/dispatcher.h"
#include "server/flags.h"
#include "server/gates.h"
#include "server/grpc_endpoint.h"
#include "server/http/http_endpoint.h"
#include "server/logging.h"
#include "server/memory_plan.h"
#include "server/metrics_endpoint.h"
#include "server/printable.h"
#include "server/state_collector.h"
#include "server/stop_signals.h"
#include "server/tls.h"
#include "spdlog/spdlog.h"

namespace robustnn::server {
namespace {

// Well inside the ten seconds that Docker allows before SIGKILL.
constexpr std::chrono::seconds kDrainTime(5);
constexpr std::chrono::milliseconds kHealthPoll(100);

void Warn(const std::string& message) { spdlog::warn(Printable(message)); }

absl::Status CheckExposure(const ListenAddress& listen, const Flags& flags, const ApiKeys& keys) {
  if (listen.IsLoopback()) return absl::OkStatus();
  const std::string address = listen.ToString();
  if (keys.empty() && !flags.allow_anonymous) {
    return Invalid(
        "refusing to listen on {} without an API key: anyone who reaches it could read and delete everything. Set "
        "ROBUSTNN_API_KEY or --api-key-file, or pass --allow-anonymous if something else guards the port",
        address);
  }
  if (keys.empty()) {
    spdlog::warn("{} needs no API key, so every client may read and delete everything", address);
  } else if (!flags.tls.enabled()) {
    spdlog::warn("API keys reach {} unencrypted; set --tls-cert and --tls-key, unless a proxy adds TLS", address);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Store>> OpenStore(const Flags& flags, const MemoryPlan& plan) {
  RocksStoreOptions local{.memory_bytes = plan.store, .warn = Warn};
  // A copy has a folder of its own, so that adding --store cannot overwrite a server's only data.
  if (!flags.data_dir.empty()) local.folder = flags.data_dir / (flags.store.empty() ? "store" : "replica");
  if (flags.store.empty()) return OpenRocksStore(local);
  return OpenPostgresStore({.url = flags.store,
                            .shard = flags.shard,
                            .local = local,
                            .log_retention = std::chrono::seconds(flags.log_retention_seconds)});
}

// It still has to be loaded, unless it has no store.
absl::StatusOr<std::unique_ptr<Catalog>> OpenCatalog(const Flags& flags, const MemoryPlan& plan) {
  EngineOptions options{.threads = flags.threads,
                        .memory_bytes = plan.engine,
                        .recall_check_share = flags.recall_check_share,
                        .warn = Warn};
  if (flags.data_dir.empty() && flags.store.empty()) return std::make_unique<Catalog>(options);
  if (!flags.data_dir.empty()) options.index_folder = flags.data_dir / "indexes";
  ASSIGN_OR_RETURN(auto store, OpenStore(flags, plan));
  return std::make_unique<Catalog>(options, std::move(store));
}

// Null for a server with its own store.
std::unique_ptr<Peers> MeetPeers(const Flags& flags, const TlsPem& tls, const ApiKeys& keys, Gates& gates,
                                 prometheus::Registry& registry) {
  if (flags.store.empty()) return nullptr;
  return std::make_unique<Peers>(
      PeerOptions{flags.shard, flags.shard_addresses, PeerCredentials(tls), flags.peer_name, keys.own()}, gates.reads,
      registry);
}

void LogSettings(const Flags& flags, const MemoryPlan& plan) {
  spdlog::info(
      "robustnn-server {} with {} --threads {} --max-queue {} --memory-budget {}M, of which collections get {}M",
      ROBUSTNN_VERSION, flags.data_dir.empty() ? "--in-memory" : "--data-dir " + flags.data_dir.string(), flags.threads,
      flags.max_queue, flags.memory_budget / kMebibyte, plan.engine / kMebibyte);
  if (!flags.store.empty()) spdlog::info("shard {} of {}, on PostgreSQL", flags.shard.index, flags.shard.count);
}

// A signal ends the load early, and is no failure.
absl::Status BecomeReady(Catalog& catalog, GrpcEndpoint& api, const StopSignals& stop) {
  const auto start = std::chrono::steady_clock::now();
  const absl::Status status =
      catalog.ready() ? absl::OkStatus() : catalog.Load(Cancellation([&] { return stop.Pending(); }));
  if (stop.Pending()) return absl::OkStatus();
  RETURN_IF_ERROR(status);
  api.ReportReady(true);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  Announce(fmt::format("ready after {:.2f} s of loading", elapsed.count()));
  return absl::OkStatus();
}

// A node is not ready while it reloads from a shared store. Returns the signal's name.
const char* ReportHealthUntilStopped(const Catalog& catalog, GrpcEndpoint& api, const StopSignals& stop) {
  for (bool reported = true;;) {
    if (const char* signal = stop.Wait(kHealthPoll)) return signal;
    const bool ready = catalog.ready();
    if (std::exchange(reported, ready) != ready) api.ReportReady(ready);
  }
}

absl::Status Serve(const Flags& flags, const StopSignals& stop) {
  ASSIGN_OR_RETURN(ApiKeys keys, ApiKeys::Load(flags.keys));
  ASSIGN_OR_RETURN(const TlsPem tls, LoadTls(flags.tls));
  RETURN_IF_ERROR(CheckExposure(flags.listen, flags, keys));
  if (flags.http_listen) RETURN_IF_ERROR(CheckExposure(*flags.http_listen, flags, keys));

  const MemoryPlan plan = PlanMemory(flags.memory_budget, flags.store.empty() ? 0 : flags.shard.count);
  ASSIGN_OR_RETURN(const auto catalog, OpenCatalog(flags, plan));
  const Snapshots snapshots(*catalog, flags.snapshot_dir);
  Gates gates(flags.threads, flags.max_queue, plan);
  const auto registry = std::make_shared<prometheus::Registry>();
  const std::unique_ptr<Peers> peers = MeetPeers(flags, tls, keys, gates, *registry);
  Dispatcher dispatcher({.catalog = *catalog,
                         .snapshots = snapshots,
                         .durable = !flags.data_dir.empty() || !flags.store.empty(),
                         .message_bytes = plan.message,
                         .peers = peers.get()},
                        std::move(keys), gates, *registry);

  std::unique_ptr<MetricsEndpoint> metrics;
  if (flags.metrics_listen) {
    const auto state = std::make_shared<StateCollector>(*catalog, gates, peers != nullptr);
    ASSIGN_OR_RETURN(metrics, MetricsEndpoint::Start(*flags.metrics_listen, {registry, state}));
  }
  ASSIGN_OR_RETURN(const auto api,
                   GrpcEndpoint::Start({flags.listen, GrpcCredentials(tls), plan.transport}, dispatcher));
  std::unique_ptr<HttpEndpoint> http;
  if (flags.http_listen) {
    ASSIGN_OR_RETURN(http, HttpEndpoint::Start({*flags.http_listen, tls, flags.http_hosts, plan.queued}, dispatcher));
  }
  LogSettings(flags, plan);
  if (metrics) Announce("metrics on " + metrics->address().ToString());
  if (http) Announce("console and JSON on " + http->url());
  // Last, so that whoever waits for this line has seen the others.
  Announce("listening on " + api->address().ToString());

  RETURN_IF_ERROR(BecomeReady(*catalog, *api, stop));
  spdlog::info("stopping on {}", ReportHealthUntilStopped(*catalog, *api, stop));
  api->ReportReady(false);
  if (!gates.Drain(kDrainTime)) spdlog::warn("cancelling the calls unfinished after {} s", kDrainTime.count());
  return absl::OkStatus();
}

int Main(int argc, const char* const* argv) {
  // Debian's Abseil leaves this on in release builds, and gRPC would pay for it on every lock.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  const std::variant<Flags, int> parsed = ParseFlags(argc, argv);
  if (const int* exit_status = std::get_if<int>(&parsed)) return *exit_status;
  const auto& flags = std::get<Flags>(parsed);
  SetUpLogging(flags.log_level);
  TuneAllocator(flags.threads);
  // A closed log pipe is no reason to stop serving, and a file that reaches its size limit is a full disk.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  const StopSignals stop;
  // Never undone: after a large reply, gRPC's own shutdown waits ten seconds for a polling thread.
  grpc_init();
  const absl::Status status = Serve(flags, stop);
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
