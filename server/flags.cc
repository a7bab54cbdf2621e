#include "server/flags.h"

#include <algorithm>
#include <string>
#include <utility>

#include "CLI/App.hpp"
#include "CLI/Config.hpp"
#include "CLI/Formatter.hpp"
#include "server/available_cpus.h"

namespace robustnn::server {
namespace {

constexpr int kUsageError = 2;
constexpr int kMostThreads = 1024;
// Each waiting call holds a thread.
constexpr int kLongestQueue = 10'000;

ListenAddress ResolveFlag(const std::string& flag, const std::string& value) {
  auto address = ResolveListenAddress(value);
  if (!address.ok()) throw CLI::ValidationError(flag, std::string(address.status().message()));
  return *std::move(address);
}

}  // namespace

std::variant<Flags, int> ParseFlags(int argc, const char* const* argv) {
  Flags flags{.admission = {.running = std::min<size_t>(AvailableCpus(), kMostThreads)}};
  CLI::App app("Serves robust nearest-neighbour search over gRPC. Collections live in memory.", "robustnn-server");
  app.set_version_flag("--version", "robustnn-server " ROBUSTNN_VERSION);
  app.option_defaults()->always_capture_default();
  std::string listen = "127.0.0.1:50051";
  app.add_option("--listen", listen, "Where to serve gRPC. A port alone means loopback.")->type_name("HOST:PORT");
  std::string metrics = "127.0.0.1:9464";
  app.add_option("--metrics-listen", metrics, "Where to serve /metrics, or 'off'.")->type_name("HOST:PORT");
  app.add_option("--threads", flags.admission.running,
                 "Threads for searches and writes; by default, the CPUs available.")
      ->check(CLI::Range(1, kMostThreads));
  app.add_option("--max-queue", flags.admission.waiting, "Calls that may wait for a thread; further ones are refused.")
      ->check(CLI::Range(0, kLongestQueue));
  std::string log_level = "info";
  app.add_option("--log-level", log_level, "'debug' adds every failed call.")
      ->check(CLI::IsMember({"debug", "info", "warning", "error"}));
  try {
    app.parse(argc, argv);
    flags.listen = ResolveFlag("--listen", listen);
    if (metrics != "off") flags.metrics_listen = ResolveFlag("--metrics-listen", metrics);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUsageError;
  }
  flags.log_level = spdlog::level::from_str(log_level);
  return flags;
}

}  // namespace robustnn::server
