#ifndef ROBUSTNN_SERVER_STOP_SIGNALS_H_
#define ROBUSTNN_SERVER_STOP_SIGNALS_H_

#include <csignal>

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

  // Returns the signal's name.
  const char* Wait() const {
    int received = 0;
    sigwait(&signals_, &received);
    return received == SIGTERM ? "SIGTERM" : "SIGINT";
  }

 private:
  sigset_t signals_{};
};

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_STOP_SIGNALS_H_
