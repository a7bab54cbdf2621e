#ifndef ROBUSTNN_SERVER_ADMISSION_GATE_H_
#define ROBUSTNN_SERVER_ADMISSION_GATE_H_

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <list>
#include <mutex>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/runtime/cancellation.h"

namespace robustnn::server {

struct AdmissionLimits {
  size_t running = 1;
  size_t waiting = 0;
  // What the running calls may allocate between them.
  size_t working_bytes = SIZE_MAX / 2;
  // A call waits with its request in memory, so their number alone is too loose a bound.
  size_t waiting_bytes = SIZE_MAX / 2;
};

// The memory that one call holds while it waits, and expects to allocate once it runs.
struct Demand {
  size_t request_bytes = 0;
  size_t working_bytes = 0;
};

// Lets a bounded number of calls run at once in a bounded amount of memory, queues a bounded number
// more in order of arrival, and refuses the rest. Calls wait and run on their own threads. Thread-safe.
class AdmissionGate {
 public:
  // The right to run, given back on destruction. It is for one thread, and must not outlive the gate.
  class Pass {
   public:
    Pass(Pass&& other) noexcept
        : gate_(std::exchange(other.gate_, nullptr)), held_(other.held_), spare_(other.spare_) {}
    ~Pass() {
      if (gate_ != nullptr) gate_->Release(held_);
    }

    // Accounts for memory that the request's size did not foretell, before it is allocated. It
    // returns RESOURCE_EXHAUSTED rather than wait, or two calls could wait for each other.
    absl::Status Take(size_t bytes);

   private:
    friend class AdmissionGate;
    // Most calls need less than this, and so never go back to the gate.
    static constexpr size_t kStep = size_t{64} << 10;

    Pass(AdmissionGate* gate, size_t held) : gate_(gate), held_(held) {}

    AdmissionGate* gate_;
    size_t held_;
    size_t spare_ = kStep;
  };

  struct Load {
    size_t running = 0;
    size_t waiting = 0;
  };

  explicit AdmissionGate(const AdmissionLimits& limits) : limits_(limits) {}

  // Blocks until it is this call's turn. RESOURCE_EXHAUSTED at once if the queue is full or the call
  // could never fit, UNAVAILABLE once closed, and CANCELLED if the caller gives up while waiting.
  absl::StatusOr<Pass> Enter(const Demand& demand, const Cancellation& cancellation);

  // Refuses further calls. Those queued still run.
  void Close();
  // Returns whether the calls running or queued all finished in time.
  bool WaitUntilIdle(std::chrono::steady_clock::time_point deadline);

  const AdmissionLimits& limits() const { return limits_; }
  Load load() const;

 private:
  struct Waiter {
    Demand demand;
    bool admitted = false;
    std::condition_variable turn;
  };

  absl::Status CheckCouldFit(size_t working_bytes) const;
  absl::Status Grow(size_t held, size_t more);
  void Release(size_t held);

  // These need the lock.
  bool TryToStart(const Demand& demand);
  absl::Status CheckRoomToWait(size_t request_bytes) const;
  absl::StatusOr<Pass> Wait(std::unique_lock<std::mutex>& lock, const Demand& demand, const Cancellation& cancellation);
  void Dequeue(Waiter& waiter);
  void AdmitWaiters();

  const AdmissionLimits limits_;

  mutable std::mutex mutex_;
  // Whoever makes room hands it straight to the first waiters, so nobody waits unless some call is
  // running, and no newcomer can overtake.
  size_t running_ = 0;
  size_t working_bytes_ = 0;
  std::list<Waiter*> queue_;
  size_t queued_bytes_ = 0;
  bool closed_ = false;
  std::condition_variable idle_;
};

using Pass = AdmissionGate::Pass;

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_ADMISSION_GATE_H_
