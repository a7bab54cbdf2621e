#ifndef ROBUSTNN_CORE_RUNTIME_CANCELLATION_H_
#define ROBUSTNN_CORE_RUNTIME_CANCELLATION_H_

#include <functional>
#include <utility>

namespace robustnn {

// Tells long work that nobody wants its result any more. The default one never does.
class Cancellation {
 public:
  Cancellation() = default;

  // `requested` is polled many times a millisecond, from several threads at once. Once it has
  // returned true it must keep doing so.
  explicit Cancellation(std::function<bool()> requested) : requested_(std::move(requested)) {}

  bool Requested() const { return requested_ && requested_(); }

 private:
  std::function<bool()> requested_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_RUNTIME_CANCELLATION_H_
