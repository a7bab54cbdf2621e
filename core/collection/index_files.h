#ifndef ROBUSTNN_CORE_COLLECTION_INDEX_FILES_H_
#define ROBUSTNN_CORE_COLLECTION_INDEX_FILES_H_

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/collection/contents.h"
#include "core/collection/engine.h"
#include "core/index/saved_index.h"
#include "core/storage/change.h"

namespace robustnn {

struct SavedSegment {
  uint64_t serial = 0;
  SavedIndex saved;
  std::vector<Calibration> tuned;
};

// One collection's indexes on disk, two files for each segment. They only save time, so trouble with
// them is a warning and never an error. For one thread at a time, but for Discard.
class IndexFiles {
 public:
  // `options` must outlive this.
  IndexFiles(const EngineOptions& options, CollectionKey key);
  ~IndexFiles();
  IndexFiles(const IndexFiles&) = delete;
  IndexFiles& operator=(const IndexFiles&) = delete;

  // Those that can be read, newest first.
  std::vector<SavedSegment> Load();

  // Writes what is new in `contents`, and removes the files of segments that are gone.
  void Save(const Contents& contents);

  // Has the destructor remove everything.
  void Discard() { discarded_ = true; }

  // Removes the files of every collection but these.
  static void KeepOnly(const EngineOptions& options, const std::set<CollectionKey>& keys);

 private:
  std::filesystem::path PathOf(uint64_t serial, std::string_view extension) const;
  void Warn(const absl::Status& status, std::string_view consequence) const;
  void Save(const Segment& segment);

  const EngineOptions& options_;
  const std::filesystem::path folder_;  // Empty if nothing is kept.
  std::atomic<bool> discarded_ = false;
  // The segments on disk, by serial, and the stamps of the tunings saved with each.
  std::map<uint64_t, std::vector<uint64_t>> saved_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_COLLECTION_INDEX_FILES_H_
