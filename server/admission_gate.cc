#include "server/admission_gate.h"

#include <algorithm>

#include "core/runtime/status_macros.h"
#include "fmt/core.h"

namespace robustnn::server {
namespace {

// A cancellation can only be polled. This is rare enough that a full queue costs little processor time.
constexpr std::chrono::milliseconds kCancellationPoll(50);

}  // namespace

absl::StatusOr<AdmissionGate::Pass> AdmissionGate::Enter(size_t request_bytes, const Cancellation& cancellation) {
  std::unique_lock lock(mutex_);
  if (draining_) return absl::UnavailableError("the server is shutting down");
  if (running_ < limits_.running) {
    ++running_;
    return Pass(this);
  }
  RETURN_IF_ERROR(CheckRoomToWait(request_bytes));
  return Wait(lock, request_bytes, cancellation);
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

absl::StatusOr<AdmissionGate::Pass> AdmissionGate::Wait(std::unique_lock<std::mutex>& lock, size_t request_bytes,
                                                        const Cancellation& cancellation) {
  Waiter waiter{.bytes = request_bytes};
  queue_.push_back(&waiter);
  queued_bytes_ += waiter.bytes;
  while (!waiter.turn.wait_for(lock, kCancellationPoll, [&] { return waiter.admitted; })) {
    // The poll may call into the transport, which should not hold up the other calls.
    lock.unlock();
    const bool cancelled = cancellation.Requested();
    lock.lock();
    if (cancelled && !waiter.admitted) {
      Dequeue(waiter);
      return absl::CancelledError("the call was cancelled in the queue");
    }
  }
  return Pass(this);
}

void AdmissionGate::Dequeue(Waiter& waiter) {
  queue_.erase(std::ranges::find(queue_, &waiter));
  queued_bytes_ -= waiter.bytes;
}

void AdmissionGate::Release() {
  const std::scoped_lock lock(mutex_);
  if (queue_.empty()) {
    if (--running_ == 0) idle_.notify_all();
    return;
  }
  Waiter& next = *queue_.front();
  Dequeue(next);
  next.admitted = true;
  // Under the lock, because the waiter's condition variable dies as soon as it sees `admitted`.
  next.turn.notify_one();
}

bool AdmissionGate::Drain(std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  draining_ = true;
  return idle_.wait_for(lock, patience, [&] { return running_ == 0; });
}

AdmissionGate::Load AdmissionGate::load() const {
  const std::scoped_lock lock(mutex_);
  return {.running = running_, .waiting = queue_.size()};
}

}  // namespace robustnn::server
