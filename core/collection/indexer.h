#ifndef ROBUSTNN_CORE_COLLECTION_INDEXER_H_
#define ROBUSTNN_CORE_COLLECTION_INDEXER_H_

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "core/collection/merge_policy.h"
#include "core/index/search.h"

namespace robustnn {

// Something with work to be done in the background.
class Upkept {
 public:
  virtual ~Upkept() = default;

  // When there will next be some, if ever.
  virtual std::optional<Clock::time_point> NextUpkeep() const = 0;
  virtual void Upkeep(const Execution& execution) = 0;
};

// Runs the upkeep of all collections as it falls due, one job at a time, each on `threads` threads of
// low priority. Thread-safe.
class Indexer {
 public:
  explicit Indexer(size_t threads);
  ~Indexer() { Stop(); }

  // Looks after `segments` until it needs no more upkeep. Call it after each write.
  void Watch(const std::shared_ptr<Upkept>& segments);

  // Cancels the running job and waits for it. None runs afterwards.
  void Stop();

 private:
  void Run(size_t threads);
  // Blocks until a job is due. Null once the indexer is stopping.
  std::shared_ptr<Upkept> AwaitDue();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::weak_ptr<Upkept>> watched_;
  std::atomic<bool> stopping_ = false;

  std::thread thread_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_COLLECTION_INDEXER_H_
