#ifndef ROBUSTNN_CORE_RUNTIME_WORKERS_H_
#define ROBUSTNN_CORE_RUNTIME_WORKERS_H_

#include <atomic>
#include <cstddef>
#include <memory>

#include "absl/functional/function_ref.h"

namespace robustnn {

// A thread pool in which the calling thread takes part. Pool threads help only while fewer than
// `threads` are at work, so a busy server pays for no hand-offs. Thread-safe.
class Workers {
 public:
  // Counts the calling thread as at work for as long as it lives.
  class Seat {
   public:
    explicit Seat(Workers& workers) : workers_(workers) { workers_.busy_.fetch_add(1, std::memory_order_relaxed); }
    ~Seat() { workers_.busy_.fetch_sub(1, std::memory_order_relaxed); }
    Seat(const Seat&) = delete;
    Seat& operator=(const Seat&) = delete;

   private:
    Workers& workers_;
  };

  // Starts `threads` - 1 threads, which inherit the priority of the calling one.
  explicit Workers(size_t threads);
  ~Workers();

  // One that leaves everything to the caller.
  static Workers& Serial();

  // How many pool threads would join a loop begun now.
  size_t Idle() const;

  // Runs body(0) to body(count - 1) and returns when all are done. Calls may nest. If a body
  // throws, the rest are skipped and the exception reaches the caller.
  void ForEach(size_t count, absl::FunctionRef<void(size_t)> body);

  // Likewise, handing out [first, end) in pieces of at most `piece`.
  void ForEachRange(size_t count, size_t piece, absl::FunctionRef<void(size_t first, size_t end)> body);

 private:
  class Pool;

  const size_t threads_;
  std::atomic<size_t> busy_ = 0;
  std::unique_ptr<Pool> pool_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_RUNTIME_WORKERS_H_
