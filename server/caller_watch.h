#ifndef ROBUSTNN_SERVER_CALLER_WATCH_H_
#define ROBUSTNN_SERVER_CALLER_WATCH_H_

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>

#include "absl/status/status.h"

namespace robustnn::server {

// Tells whether the caller of one call still wants its answer. Thread-safe.
class CallerWatch {
 public:
  static constexpr std::chrono::milliseconds kPollInterval{1};

  // `hung_up` asks the transport, which may be slow and need not be thread-safe. It is called at
  // most once every kPollInterval, and never for a call shorter than that.
  CallerWatch(std::chrono::system_clock::time_point deadline, std::function<bool()> hung_up);

  std::chrono::system_clock::time_point deadline() const { return deadline_; }

  // Usually costs one reading of the clock. Once true, it stays true.
  bool GaveUp();

  // DEADLINE_EXCEEDED or CANCELLED, for a call that was stopped because GaveUp() was true.
  absl::Status Reason() const;

 private:
  const std::chrono::system_clock::time_point deadline_;
  std::atomic<bool> gave_up_;
  std::atomic<std::chrono::steady_clock::time_point> next_poll_;

  std::mutex polling_;
  const std::function<bool()> hung_up_;
};

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_CALLER_WATCH_H_
