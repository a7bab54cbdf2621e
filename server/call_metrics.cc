#include "server/call_metrics.h"

#include <utility>

namespace robustnn::server {
namespace {

prometheus::Histogram::BucketBoundaries LatencyBuckets() {
  return {25e-6, 50e-6, 100e-6, 250e-6, 500e-6, 1e-3, 2.5e-3, 5e-3, 0.01, 0.025,
          0.05,  0.1,   0.25,   0.5,    1,      2.5,  5,      10,   30,   60};
}

}  // namespace

// A registry returns the family that it already has under a name, so all methods share these two.
CallMetrics::CallMetrics(prometheus::Registry& registry, std::string method)
    : method_(std::move(method)),
      requests_(prometheus::BuildCounter()
                    .Name("robustnn_requests_total")
                    .Help("Finished calls, by method and status code.")
                    .Register(registry)),
      latency_(prometheus::BuildHistogram()
                   .Name("robustnn_request_duration_seconds")
                   .Help("Time from a request's arrival to its reply, the wait in the queue included.")
                   .Register(registry)
                   .Add({{"method", method_}}, LatencyBuckets())) {
  // A series that starts at 0 lets rate() see its first call.
  CounterOf(absl::StatusCode::kOk);
}

void CallMetrics::Record(absl::StatusCode code, std::chrono::duration<double> elapsed) {
  CounterOf(code).Increment();
  latency_.Observe(elapsed.count());
}

prometheus::Counter& CallMetrics::CounterOf(absl::StatusCode code) {
  std::atomic<prometheus::Counter*>& counter = counters_.at(static_cast<size_t>(code));
  // Threads that race here are given the same series.
  if (counter == nullptr) counter = &requests_.Add({{"method", method_}, {"code", absl::StatusCodeToString(code)}});
  return *counter;
}

}  // namespace robustnn::server
