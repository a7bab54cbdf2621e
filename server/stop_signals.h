#ifndef ROBUSTNN_SERVER_STOP_SIGNALS_H_
#define ROBUSTNN_SERVER_STOP_SIGNALS_H_

#include <chrono>
#include <csignal>
#include <ctime>

namespace robustnn::server {

// Keeps SIGTERM and SIGINT pending until they are waited for. Threads inherit that, so this must be
// made before any of them. Thread-safe.
class StopSignals {
 public:
  StopSignals() {
    sigemptyset(&signals_);
    sigaddset(&signals_, SIGTERM);
    sigaddset(&signals_, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  }

  bool Pending() const {
    sigset_t pending;
    sigpending(&pending);
    sigandset(&pending, &pending, &signals_);
    return sigisemptyset(&pending) == 0;
  }

  // Returns the signal's name, or null if none came in time.
  const char* Wait(std::chrono::milliseconds patience) const {
    const timespec timeout{.tv_sec = patience.count() / 1000, .tv_nsec = patience.count() % 1000 * 1'000'000};
    const int received = sigtimedwait(&signals_, nullptr, &timeout);
    if (received < 0) return nullptr;
    return received == SIGTERM ? "SIGTERM" : "SIGINT";
  }

 private:
  sigset_t signals_{};
};

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_STOP_SIGNALS_H_
