#include "server/flags.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "CLI/App.hpp"
#include "CLI/Config.hpp"
#include "CLI/Formatter.hpp"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "fmt/core.h"
#include "server/available_cpus.h"
#include "server/available_memory.h"
#include "server/memory_plan.h"

namespace robustnn::server {
namespace {

constexpr int kUsageError = 2;
constexpr int kMostThreads = 1024;
// Each waiting call holds a thread.
constexpr int kLongestQueue = 10'000;
constexpr uint32_t kMostShards = 1024;
// Far beyond any machine. A negative size reads as more.
constexpr size_t kLargestAllowance = size_t{1} << 56;

ListenAddress ResolveFlag(const std::string& flag, const std::string& value) {
  auto address = ResolveListenAddress(value);
  if (!address.ok()) throw CLI::ValidationError(flag, std::string(address.status().message()));
  return *std::move(address);
}

// An empty path would read as "not given", so an unset shell variable could turn keys or durability off.
CLI::Option* AddPath(CLI::App& app, const std::string& flag, const std::string& kind, std::filesystem::path& path,
                     const std::string& help) {
  const auto check = [](const std::string& value) { return std::string(value.empty() ? "the path is empty" : ""); };
  return app.add_option(flag, path, help)->check(check)->type_name(kind);
}

void AddStorage(CLI::App& app, Flags& flags) {
  flags.data_dir = "robustnn-data";
  AddPath(app, "--data-dir", "DIR", flags.data_dir, "Where collections are kept.")
      ->default_str("./robustnn-data")
      // The image's entry point gives one, which its user may override.
      ->take_last();
  AddPath(app, "--snapshot-dir", "DIR", flags.snapshot_dir,
          "Where snapshots are kept; by default, in the data folder.");
  app.add_flag("--in-memory")
      ->description("Keep nothing on disk, whatever --data-dir says. Snapshots then need --snapshot-dir.");
}

void SettleStorage(const CLI::App& app, Flags& flags) {
  if (app["--in-memory"]->as<bool>()) {
    flags.data_dir.clear();
  } else if (flags.snapshot_dir.empty()) {
    flags.snapshot_dir = flags.data_dir / "snapshots";
  }
}

void AddResources(CLI::App& app, Flags& flags) {
  flags.threads = std::min<size_t>(AvailableCpus(), kMostThreads);
  app.add_option("--threads", flags.threads, "Searches that run at once; by default, the CPUs available.")
      ->check(CLI::Range(1, kMostThreads));
  app.add_option("--max-queue", flags.max_queue, "Reads that may wait, and as many writes; 256 from 1G of memory up.")
      ->check(CLI::Range(0, kLongestQueue));
  flags.memory_budget = AvailableMemory();
  app.add_option("--memory-budget", flags.memory_budget,
                 "Memory for the whole process, such as 512M or 4G; by default, all that is available.")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false).description(""))
      ->type_name("SIZE");
  app.add_option("--recall-check-share", flags.recall_check_share,
                 "The share of one CPU for checking answers against the exact scan; 0 for none.")
      ->type_name("SHARE")
      ->capture_default_str();
}

void SettleResources(const CLI::App& app, Flags& flags) {
  if (flags.memory_budget < kSmallestAllowance || flags.memory_budget > kLargestAllowance) {
    throw CLI::ValidationError("--memory-budget",
                               fmt::format("it is {} bytes, but must be from {}M to {}P", flags.memory_budget,
                                           kSmallestAllowance / kMebibyte, kLargestAllowance >> 50));
  }
  if (std::isnan(flags.recall_check_share) || flags.recall_check_share < 0 || flags.recall_check_share > 1) {
    throw CLI::ValidationError("--recall-check-share",
                               fmt::format("it is {}, but must be from 0 to 1", flags.recall_check_share));
  }
  if (app.count("--max-queue") == 0) flags.max_queue = PlanMemory(flags.memory_budget).queue_length;
}

void AddSecurity(CLI::App& app, Flags& flags) {
  AddPath(app, "--api-key-file", "FILE", flags.keys.read_write,
          "Read-write API keys, one a line, beside any in ROBUSTNN_API_KEY.");
  AddPath(app, "--read-key-file", "FILE", flags.keys.read_only,
          "Read-only API keys, one a line, beside any in ROBUSTNN_READ_KEY.");
  app.add_flag("--allow-anonymous", flags.allow_anonymous, "Listen beyond loopback even with no API key.");
  CLI::Option* certificate =
      AddPath(app, "--tls-cert", "FILE", flags.tls.certificate, "Serve TLS with this PEM certificate chain.");
  certificate->needs(AddPath(app, "--tls-key", "FILE", flags.tls.key, "Its PEM private key.")->needs(certificate));
  AddPath(app, "--tls-client-ca", "FILE", flags.tls.client_authorities,
          "Require client certificates signed by one of these PEM certificates.")
      ->needs(certificate);
  AddPath(app, "--peer-ca", "FILE", flags.tls.peer_authorities,
          "Trust other nodes' certificates signed by one of these, in place of the system's authorities.")
      ->needs(certificate);
  app.add_option("--peer-name", flags.peer_name, "The name in other nodes' certificates; by default, their address.")
      ->type_name("NAME")
      ->needs(certificate);
}

void AddCluster(CLI::App& app, Flags& flags) {
  app.add_option("--store", flags.store, "Keep collections in PostgreSQL, with other nodes: postgresql://...")
      ->envname("ROBUSTNN_STORE")
      ->type_name("URL");
  app.add_option("--log-retention", flags.log_retention_seconds,
                 "How long PostgreSQL keeps changes for nodes to catch up on.")
      ->check(CLI::Range(60, 30 * 24 * 3600))
      ->type_name("SECONDS")
      ->capture_default_str();
  app.add_option("--shard")->description("Hold only shard I, from 0, of N. Needs --store.")->type_name("I/N");
  app.add_option("--shard-addresses")
      ->description("A gRPC target for each of the N shards, in order. Join the targets of replicas with '+'.")
      ->type_name("A,B,...");
}

Shard ParseShard(const std::string& text) {
  const std::vector<std::string> parts = absl::StrSplit(text, '/');
  Shard shard;
  if (parts.size() == 2 && absl::SimpleAtoi(parts[0], &shard.index) && absl::SimpleAtoi(parts[1], &shard.count) &&
      shard.index < shard.count && shard.count <= kMostShards) {
    return shard;
  }
  throw CLI::ValidationError(
      "--shard",
      fmt::format("it is '{}', but must be I/N, with N from 1 to {} and I from 0 to N-1", text, kMostShards));
}

std::vector<std::vector<std::string>> ParseAddresses(const std::string& text) {
  std::vector<std::vector<std::string>> shards;
  for (const absl::string_view replicas : absl::StrSplit(text, ',')) {
    std::vector<std::string> targets = absl::StrSplit(replicas, '+');
    for (std::string& target : targets) {
      absl::StripAsciiWhitespace(&target);
      if (target.empty()) throw CLI::ValidationError("--shard-addresses", "one of them is empty");
    }
    shards.push_back(std::move(targets));
  }
  return shards;
}

void SettleCluster(const CLI::App& app, Flags& flags) {
  if (app.count("--store") > 0 && flags.store.empty()) throw CLI::ValidationError("--store", "the URL is empty");
  for (const char* flag : {"--shard", "--shard-addresses"}) {
    if (app.count(flag) > 0 && flags.store.empty()) throw CLI::ValidationError(flag, "it needs --store");
  }
  if (app.count("--shard") > 0) flags.shard = ParseShard(app["--shard"]->as<std::string>());
  if (app.count("--shard-addresses") > 0) {
    flags.shard_addresses = ParseAddresses(app["--shard-addresses"]->as<std::string>());
  }
  const size_t given = flags.shard_addresses.size();
  if (std::max<size_t>(given, 1) == flags.shard.count) return;
  throw CLI::ValidationError("--shard-addresses",
                             fmt::format("it names {} shards, but --shard says there are {}; give a target for each, "
                                         "this node's own included",
                                         given, flags.shard.count));
}

}  // namespace

std::variant<Flags, int> ParseFlags(int argc, const char* const* argv) {
  Flags flags;
  CLI::App app("Serves robust nearest-neighbour search over gRPC.", "robustnn-server");
  app.set_version_flag("--version", "robustnn-server " ROBUSTNN_VERSION);
  std::string listen = "127.0.0.1:50051";
  app.add_option("--listen", listen, "Where to serve gRPC. A port alone means loopback.")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  std::string metrics = "127.0.0.1:9464";
  app.add_option("--metrics-listen", metrics, "Where to serve /metrics, or 'off'.")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  std::string http = "off";
  app.add_option("--http-listen", http, "Where to serve the API as JSON, and the console, or 'off'.")
      // The image's entry point gives one, which its user may override.
      ->take_last()
      ->type_name("HOST:PORT")
      ->capture_default_str();
  app.add_option("--http-host", flags.http_hosts, "A name that HTTP clients may use, beside localhost and addresses.")
      ->type_name("NAME")
      ->delimiter(',');
  AddStorage(app, flags);
  AddCluster(app, flags);
  AddResources(app, flags);
  AddSecurity(app, flags);
  std::string log_level = "info";
  app.add_option("--log-level", log_level, "'debug' adds every failed call.")
      ->check(CLI::IsMember({"debug", "info", "warning", "error"}))
      ->capture_default_str();
  try {
    app.parse(argc, argv);
    flags.listen = ResolveFlag("--listen", listen);
    if (metrics != "off") flags.metrics_listen = ResolveFlag("--metrics-listen", metrics);
    if (http != "off") flags.http_listen = ResolveFlag("--http-listen", http);
    SettleStorage(app, flags);
    SettleCluster(app, flags);
    SettleResources(app, flags);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUsageError;
  }
  flags.log_level = spdlog::level::from_str(log_level);
  return flags;
}

}  // namespace robustnn::server
