#ifndef ROBUSTNN_SERVER_CALL_METRICS_H_
#define ROBUSTNN_SERVER_CALL_METRICS_H_

#include <array>
#include <atomic>
#include <chrono>
#include <string>

#include "absl/status/status.h"
#include "prometheus/counter.h"
#include "prometheus/family.h"
#include "prometheus/histogram.h"
#include "prometheus/registry.h"

namespace robustnn::server {

// Counts and times the calls of one method. Thread-safe.
class CallMetrics {
 public:
  // `registry` must outlive this.
  CallMetrics(prometheus::Registry& registry, std::string method);

  void Record(absl::StatusCode code, std::chrono::duration<double> elapsed);

 private:
  static constexpr size_t kCodes = static_cast<size_t>(absl::StatusCode::kUnauthenticated) + 1;

  prometheus::Counter& CounterOf(absl::StatusCode code);

  const std::string method_;
  prometheus::Family<prometheus::Counter>& requests_;
  prometheus::Histogram& latency_;
  // Family::Add allocates and locks, so each series is looked up once, when its code first occurs.
  std::array<std::atomic<prometheus::Counter*>, kCodes> counters_{};
};

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_CALL_METRICS_H_
