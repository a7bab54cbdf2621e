#include "server/metrics_endpoint.h"

#include <cstdint>
#include <exception>
#include <thread>
#include <utility>

#include "core/runtime/status_macros.h"
#include "fmt/core.h"

namespace robustnn::server {

absl::StatusOr<std::unique_ptr<MetricsEndpoint>> MetricsEndpoint::Start(const ListenAddress& address, Sources sources) {
  // Debian builds the exposer's HTTP server without IPv6, and its own error does not say so.
  if (address.IsIpv6()) {
    return absl::InvalidArgumentError(
        fmt::format("cannot listen on {}: metrics need an IPv4 address", address.ToString()));
  }
  RETURN_IF_ERROR(CheckBindable(address));
  try {
    return std::unique_ptr<MetricsEndpoint>(new MetricsEndpoint(address, std::move(sources)));
  } catch (const std::exception& error) {
    return absl::UnavailableError(fmt::format("cannot listen on {}: {}", address.ToString(), error.what()));
  }
}

MetricsEndpoint::MetricsEndpoint(const ListenAddress& address, Sources sources)
    : sources_(std::move(sources)),
      exposer_(std::make_unique<prometheus::Exposer>(address.ToString())),
      address_{.host = address.host, .port = static_cast<uint16_t>(exposer_->GetListeningPorts().at(0))} {
  for (const auto& source : sources_) exposer_->RegisterCollectable(source);
}

MetricsEndpoint::~MetricsEndpoint() {
  // Removal waits for a scrape in progress.
  for (const auto& source : sources_) exposer_->RemoveCollectable(source);
  // The exposer takes up to two seconds to notice that it should stop, which must not delay the exit.
  std::thread([exposer = std::move(exposer_)]() mutable { exposer.reset(); }).detach();
}

}  // namespace robustnn::server
