#include "core/runtime/workers.h"

#include <algorithm>
#include <exception>
#include <unsupported/Eigen/CXX11/ThreadPool>

namespace robustnn {
namespace {

// One call of ForEach. A helper that wakes after the last index was claimed touches only this,
// so the caller never waits for a thread that has not started.
class Loop {
 public:
  Loop(size_t count, absl::FunctionRef<void(size_t)> body) : count_(count), body_(body) {}

  void Work() {
    for (size_t index = next_++; index < count_; index = next_++) {
      try {
        if (!failed_) body_(index);
      } catch (...) {
        if (!failed_.exchange(true)) error_ = std::current_exception();
      }
      if (++finished_ == count_) finished_.notify_one();
    }
  }

  void Finish() {
    // The last pieces of a fan-out end within microseconds, sooner than a sleeper would wake.
    constexpr int kSpins = 20'000;
    for (int spin = 0; spin < kSpins && finished_ != count_; ++spin) {
    }
    for (size_t seen = finished_; seen != count_; seen = finished_) finished_.wait(seen);
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  }

 private:
  const size_t count_;
  const absl::FunctionRef<void(size_t)> body_;
  std::atomic<size_t> next_ = 0;
  std::atomic<size_t> finished_ = 0;
  std::atomic<bool> failed_ = false;
  std::exception_ptr error_;
};

}  // namespace

class Workers::Pool : public Eigen::ThreadPool {
  using Eigen::ThreadPool::ThreadPool;
};

Workers::Workers(size_t threads)
    : threads_(std::max<size_t>(threads, 1)),
      pool_(threads > 1 ? std::make_unique<Pool>(static_cast<int>(threads - 1)) : nullptr) {}

Workers::~Workers() = default;

Workers& Workers::Serial() {
  static Workers serial(1);
  return serial;
}

size_t Workers::Idle() const {
  return threads_ - std::clamp<size_t>(busy_.load(std::memory_order_relaxed), 1, threads_);
}

void Workers::ForEach(size_t count, absl::FunctionRef<void(size_t)> body) {
  const size_t helpers = count > 1 ? std::min(count - 1, Idle()) : 0;
  if (helpers == 0) {
    for (size_t index = 0; index < count; ++index) body(index);
    return;
  }
  const auto loop = std::make_shared<Loop>(count, body);
  for (size_t helper = 0; helper < helpers; ++helper) {
    pool_->Schedule([this, loop] {
      const Seat seat(*this);
      loop->Work();
    });
  }
  loop->Work();
  loop->Finish();
}

void Workers::ForEachRange(size_t count, size_t piece, absl::FunctionRef<void(size_t, size_t)> body) {
  ForEach((count + piece - 1) / piece,
          [&](size_t index) { body(index * piece, std::min(count, (index + 1) * piece)); });
}

}  // namespace robustnn
