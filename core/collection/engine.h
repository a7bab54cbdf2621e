#ifndef ROBUSTNN_CORE_COLLECTION_ENGINE_H_
#define ROBUSTNN_CORE_COLLECTION_ENGINE_H_

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>

#include "core/collection/indexer.h"
#include "core/collection/memory_budget.h"
#include "core/collection/merge_policy.h"
#include "core/collection/recall_audit.h"
#include "core/collection/write_pacer.h"
#include "core/runtime/workers.h"

namespace robustnn {

struct EngineOptions {
  // Threads that searches may use at once, callers included. Index builds use as many again, at low priority.
  size_t threads = 1;
  MergeTimes times;
  TailLimits tail;
  // For the collections and the room to merge them. Writes that would pass it are refused.
  size_t memory_bytes = SIZE_MAX;
  // Where indexes are kept between runs. If it is empty, every start builds them again.
  std::filesystem::path index_folder;
  // The share of one processor for checking approximate answers against the exact scan, from 0 to 1.
  double recall_check_share = 0;
  // Told of trouble that no call returns, from any thread.
  std::function<void(const std::string&)> warn = [](const std::string& /*message*/) {};
};

// What a catalogue's collections share.
struct Engine {
  explicit Engine(const EngineOptions& given)
      : options(given),
        workers(given.threads),
        budget(given.memory_bytes),
        indexer(given.threads),
        audit(given.recall_check_share) {}

  const EngineOptions options;
  Workers workers;
  MemoryBudget budget;
  Indexer indexer;
  // Last, since a running check holds segments that use the rest.
  RecallAudit audit;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_COLLECTION_ENGINE_H_
