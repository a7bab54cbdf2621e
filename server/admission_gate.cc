#include "server/admission_gate.h"

#include <algorithm>

#include "core/runtime/status_macros.h"
#include "fmt/core.h"

namespace robustnn::server {
namespace {

// A cancellation can only be polled. This is rare enough that a full queue costs little processor time.
constexpr std::chrono::milliseconds kCancellationPoll(50);

}  // namespace

absl::Status AdmissionGate::Pass::Take(size_t bytes) {
  if (bytes > spare_) {
    const size_t more = std::max(bytes - spare_, kStep);
    RETURN_IF_ERROR(gate_->Grow(held_, more));
    held_ += more;
    spare_ += more;
  }
  spare_ -= bytes;
  return absl::OkStatus();
}

absl::StatusOr<Pass> AdmissionGate::Enter(const Demand& demand, const Cancellation& cancellation) {
  RETURN_IF_ERROR(CheckCouldFit(demand.working_bytes));
  std::unique_lock lock(mutex_);
  if (closed_) return absl::UnavailableError("the server is shutting down");
  if (queue_.empty() && TryToStart(demand)) return Pass(this, demand.working_bytes);
  RETURN_IF_ERROR(CheckRoomToWait(demand.request_bytes));
  return Wait(lock, demand, cancellation);
}

absl::Status AdmissionGate::CheckCouldFit(size_t working_bytes) const {
  if (working_bytes <= limits_.working_bytes) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      fmt::format("the call needs more than the {} bytes of memory that such calls may use; split it, or raise the "
                  "server's --memory-budget",
                  limits_.working_bytes));
}

bool AdmissionGate::TryToStart(const Demand& demand) {
  if (running_ >= limits_.running || working_bytes_ + demand.working_bytes > limits_.working_bytes) return false;
  ++running_;
  working_bytes_ += demand.working_bytes;
  return true;
}

absl::Status AdmissionGate::CheckRoomToWait(size_t request_bytes) const {
  if (queue_.size() >= limits_.waiting) {
    return absl::ResourceExhaustedError(
        fmt::format("the queue is full ({} running, {} waiting); retry after a pause", running_, queue_.size()));
  }
  if (queued_bytes_ + request_bytes > limits_.waiting_bytes) {
    return absl::ResourceExhaustedError(
        fmt::format("the queue is full ({} of {} bytes waiting, and this request has {}); retry after a pause",
                    queued_bytes_, limits_.waiting_bytes, request_bytes));
  }
  return absl::OkStatus();
}

absl::StatusOr<Pass> AdmissionGate::Wait(std::unique_lock<std::mutex>& lock, const Demand& demand,
                                         const Cancellation& cancellation) {
  Waiter waiter{.demand = demand};
  queue_.push_back(&waiter);
  queued_bytes_ += demand.request_bytes;
  while (!waiter.turn.wait_for(lock, kCancellationPoll, [&] { return waiter.admitted; })) {
    // The poll may call into the transport, which should not hold up the other calls.
    lock.unlock();
    const bool cancelled = cancellation.Requested();
    lock.lock();
    if (cancelled && !waiter.admitted) {
      Dequeue(waiter);
      // Smaller calls may have been waiting behind this one.
      AdmitWaiters();
      return absl::CancelledError("the call was cancelled in the queue");
    }
  }
  return Pass(this, demand.working_bytes);
}

void AdmissionGate::Dequeue(Waiter& waiter) {
  queue_.erase(std::ranges::find(queue_, &waiter));
  queued_bytes_ -= waiter.demand.request_bytes;
}

void AdmissionGate::AdmitWaiters() {
  while (!queue_.empty() && TryToStart(queue_.front()->demand)) {
    Waiter& next = *queue_.front();
    Dequeue(next);
    next.admitted = true;
    // Under the lock, because the waiter's condition variable dies as soon as it sees `admitted`.
    next.turn.notify_one();
  }
}

absl::Status AdmissionGate::Grow(size_t held, size_t more) {
  RETURN_IF_ERROR(CheckCouldFit(held + more));
  const std::scoped_lock lock(mutex_);
  if (working_bytes_ + more > limits_.working_bytes) {
    return absl::ResourceExhaustedError(fmt::format(
        "running calls hold {} of their {} bytes of memory, and this one needs {} more; retry after a pause",
        working_bytes_, limits_.working_bytes, more));
  }
  working_bytes_ += more;
  return absl::OkStatus();
}

void AdmissionGate::Release(size_t held) {
  const std::scoped_lock lock(mutex_);
  --running_;
  working_bytes_ -= held;
  AdmitWaiters();
  if (running_ == 0) idle_.notify_all();
}

void AdmissionGate::Close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
}

bool AdmissionGate::WaitUntilIdle(std::chrono::steady_clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  return idle_.wait_until(lock, deadline, [&] { return running_ == 0; });
}

AdmissionGate::Load AdmissionGate::load() const {
  const std::scoped_lock lock(mutex_);
  return {.running = running_, .waiting = queue_.size()};
}

}  // namespace robustnn::server
