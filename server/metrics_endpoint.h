#ifndef ROBUSTNN_SERVER_METRICS_ENDPOINT_H_
#define ROBUSTNN_SERVER_METRICS_ENDPOINT_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "prometheus/collectable.h"
#include "prometheus/exposer.h"
#include "server/listen_address.h"

namespace robustnn::server {

// Serves GET /metrics for Prometheus. Once it is destroyed, no scrape reads its sources.
class MetricsEndpoint {
 public:
  using Sources = std::vector<std::shared_ptr<prometheus::Collectable>>;

  static absl::StatusOr<std::unique_ptr<MetricsEndpoint>> Start(const ListenAddress& address, Sources sources);

  MetricsEndpoint(const MetricsEndpoint&) = delete;
  MetricsEndpoint& operator=(const MetricsEndpoint&) = delete;
  ~MetricsEndpoint();

  // With the port that was bound.
  const ListenAddress& address() const { return address_; }

 private:
  MetricsEndpoint(const ListenAddress& address, Sources sources);

  const Sources sources_;
  std::unique_ptr<prometheus::Exposer> exposer_;
  const ListenAddress address_;
};

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_METRICS_ENDPOINT_H_
