#ifndef ROBUSTNN_SERVER_STATE_COLLECTOR_H_
#define ROBUSTNN_SERVER_STATE_COLLECTOR_H_

#include <vector>

#include "core/collection/catalog.h"
#include "prometheus/collectable.h"
#include "prometheus/metric_family.h"
#include "server/gates.h"

namespace robustnn::server {

// Reports the queues, the process's memory and every collection. It reads them at scrape time, so
// the series of a dropped collection vanish with it. Thread-safe.
class StateCollector final : public prometheus::Collectable {
 public:
  // Both must outlive the collector.
  StateCollector(const Catalog& catalog, const Gates& gates, bool shared_store)
      : catalog_(catalog), gates_(gates), shared_store_(shared_store) {}

  std::vector<prometheus::MetricFamily> Collect() const override;

 private:
  const Catalog& catalog_;
  const Gates& gates_;
  const bool shared_store_;
};

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_STATE_COLLECTOR_H_
