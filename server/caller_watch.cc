#include "server/caller_watch.h"

#include <utility>

namespace robustnn::server {
namespace {

using std::chrono::steady_clock;
using std::chrono::system_clock;

// Our deadline is the client's plus the request's time in transit, so a client that timed out
// hangs up slightly before it.
constexpr std::chrono::milliseconds kDeadlineSlack(20);

}  // namespace

CallerWatch::CallerWatch(system_clock::time_point deadline, std::function<bool()> hung_up)
    : deadline_(deadline),
      gave_up_(system_clock::now() >= deadline),
      next_poll_(steady_clock::now() + kPollInterval),
      hung_up_(std::move(hung_up)) {}

bool CallerWatch::GaveUp() {
  if (gave_up_) return true;
  const steady_clock::time_point now = steady_clock::now();
  if (now < next_poll_.load()) return false;
  // Another thread may have polled between the check above and the lock.
  if (const std::unique_lock lock(polling_, std::try_to_lock); lock.owns_lock() && now >= next_poll_.load()) {
    next_poll_ = now + kPollInterval;
    if (system_clock::now() >= deadline_ || hung_up_()) gave_up_ = true;
  }
  return gave_up_;
}

absl::Status CallerWatch::Reason() const {
  if (system_clock::now() + kDeadlineSlack >= deadline_) {
    return absl::DeadlineExceededError("the deadline passed before the work was done");
  }
  return absl::CancelledError("the call was cancelled");
}

}  // namespace robustnn::server
