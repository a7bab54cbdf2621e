#ifndef ROBUSTNN_CORE_COLLECTION_RECALL_AUDIT_H_
#define ROBUSTNN_CORE_COLLECTION_RECALL_AUDIT_H_

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>
#include <span>
#include <stop_token>
#include <thread>

#include "core/collection/collection_info.h"
#include "core/collection/contents.h"
#include "core/collection/search_options.h"
#include "core/collection/search_result.h"

namespace robustnn {

class SegmentList;

// The outcomes of one collection's checks. Thread-safe.
class RecallTally {
 public:
  static constexpr size_t kRecentChecks = 256;

  void Add(size_t expected, size_t found);
  LiveRecall Read() const;

 private:
  struct Outcome {
    size_t expected;
    size_t found;
  };

  mutable std::mutex mutex_;
  LiveRecall totals_;
  std::deque<Outcome> recent_;
};

// A search call that has just been answered, and the collection that answered it.
struct Answered {
  const std::shared_ptr<SegmentList>& segments;
  const std::shared_ptr<RecallTally>& tally;
  const std::shared_ptr<const Contents>& contents;
  VectorsView queries;
  // Empty, or the point that each query left out.
  std::span<const Place> hidden;
  const SearchOptions& options;
  std::span<const SearchResult> results;
};

// Checks approximate answers against the exact scan of the same contents, for all collections, on one thread of low
// priority. It holds one query at a time, and rests after each for long enough to keep to its share of a processor.
// A check is abandoned if its collection closes or it takes too long. Thread-safe.
class RecallAudit {
 public:
  // `share` is of one processor, from 0 to 1. With 0 there is no thread, and nothing is ever wanted.
  explicit RecallAudit(double share);
  ~RecallAudit();

  // Whether it has room for a query. Ask before searching: afterwards, slow searches would be chosen more often.
  bool wanted() const { return wanted_.load(std::memory_order_relaxed); }

  // Copies one approximate answer, chosen at random, if there is one and there is still room. Never waits for a check.
  void Offer(const Answered& call);

 private:
  struct Sample;

  void Run(double share, const std::stop_token& stop);
  // Null once stopping.
  std::unique_ptr<Sample> AwaitSample(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any offered_;
  std::atomic<bool> wanted_;  // Changed under the lock.
  std::unique_ptr<Sample> sample_;

  std::jthread thread_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_COLLECTION_RECALL_AUDIT_H_
