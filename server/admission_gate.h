#ifndef ROBUSTNN_SERVER_ADMISSION_GATE_H_
#define ROBUSTNN_SERVER_ADMISSION_GATE_H_

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <list>
#include <memory>
#include <mutex>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/runtime/cancellation.h"

namespace robustnn::server {

struct AdmissionLimits {
  size_t running = 1;
  size_t waiting = 256;
  // A call waits with its request in memory, so their number alone is too loose a bound.
  size_t waiting_bytes = size_t{512} << 20;
};

// Lets a fixed number of calls run at once, queues a bounded number more in order of arrival,
// and refuses the rest. Calls wait and run on their own threads. Thread-safe.
class AdmissionGate {
  struct Leave {
    void operator()(AdmissionGate* gate) const { gate->Release(); }
  };

 public:
  // The right to run, given back on destruction. It must not outlive the gate.
  using Pass = std::unique_ptr<AdmissionGate, Leave>;

  struct Load {
    size_t running = 0;
    size_t waiting = 0;
  };

  explicit AdmissionGate(const AdmissionLimits& limits) : limits_(limits) {}

  // Blocks until it is this call's turn. RESOURCE_EXHAUSTED at once if the queue is full, UNAVAILABLE
  // once Drain has been called, and CANCELLED if the caller gives up while waiting.
  absl::StatusOr<Pass> Enter(size_t request_bytes, const Cancellation& cancellation);

  // Refuses further calls, and waits for those running or queued. Returns whether they all finished.
  bool Drain(std::chrono::milliseconds patience);

  const AdmissionLimits& limits() const { return limits_; }
  Load load() const;

 private:
  struct Waiter {
    size_t bytes = 0;
    bool admitted = false;
    std::condition_variable turn;
  };

  absl::Status CheckRoomToWait(size_t request_bytes) const;
  absl::StatusOr<Pass> Wait(std::unique_lock<std::mutex>& lock, size_t request_bytes, const Cancellation& cancellation);
  void Dequeue(Waiter& waiter);
  void Release();

  const AdmissionLimits limits_;

  mutable std::mutex mutex_;
  // A finishing call hands its place straight to the first waiter, so nobody waits unless
  // running_ is at its limit, and no newcomer can overtake.
  size_t running_ = 0;
  std::list<Waiter*> queue_;
  size_t queued_bytes_ = 0;
  bool draining_ = false;
  std::condition_variable idle_;
};

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_ADMISSION_GATE_H_
