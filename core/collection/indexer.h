#ifndef ROBUSTNN_CORE_COLLECTION_INDEXER_H_
#define ROBUSTNN_CORE_COLLECTION_INDEXER_H_

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "core/collection/segment_list.h"

namespace robustnn {

// Runs the index builds of all collections as they fall due, one at a time, each on `threads`
// threads of low priority. Thread-safe. Destroying it cancels the running build.
class Indexer {
 public:
  explicit Indexer(size_t threads);
  ~Indexer();

  // Looks after `segments` until it needs no more builds. Call it after each write.
  void Watch(const std::shared_ptr<SegmentList>& segments);

 private:
  void Run(size_t threads);
  // Blocks until a build is due. Null once the indexer is stopping.
  std::shared_ptr<SegmentList> AwaitDue();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::weak_ptr<SegmentList>> watched_;
  std::atomic<bool> stopping_ = false;

  std::thread thread_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_COLLECTION_INDEXER_H_
