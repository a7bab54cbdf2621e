#ifndef ROBUSTNN_CORE_RECORDS_ID_COLUMN_H_
#define ROBUSTNN_CORE_RECORDS_ID_COLUMN_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/hash/hash.h"
#include "core/records/row_set.h"

namespace robustnn {

// An id with its hash, to be looked up in many segments. It views the id.
struct HashedId {
  explicit HashedId(std::string_view text) : id(text), hash(absl::Hash<std::string_view>()(text)) {}

  std::string_view id;
  size_t hash;
};

// The distinct ids of one segment, by row, and the way back from an id to its row. Immutable.
class IdColumn {
 public:
  explicit IdColumn(std::vector<std::string> ids = {});

  size_t size() const { return ids_.size(); }
  const std::string& operator[](size_t row) const { return ids_[row]; }
  const std::vector<std::string>& all() const { return ids_; }
  size_t MemoryBytes() const { return memory_bytes_; }
  // The most that a column takes for one id.
  static size_t BytesFor(const std::string& id);

  // kNoRow if it is absent.
  uint32_t Find(const HashedId& id) const {
    const auto found = rows_.find(id);
    return found == rows_.end() ? kNoRow : *found;
  }

  // The rows whose ids are above `after`, in the order of those ids. The first call sorts them.
  std::span<const uint32_t> RowsAfter(std::string_view after) const;

 private:
  // Hashes and compares rows by their ids. It points at the vector's elements, which a move leaves in place.
  struct ById {
    using is_transparent = void;

    size_t operator()(uint32_t row) const { return HashedId(ids[row]).hash; }
    size_t operator()(const HashedId& id) const { return id.hash; }
    bool operator()(uint32_t a, uint32_t b) const { return a == b; }
    bool operator()(uint32_t row, const HashedId& id) const { return ids[row] == id.id; }

    const std::string* ids;
  };

  struct Order {
    std::once_flag sorted;
    std::vector<uint32_t> rows;
  };

  std::vector<std::string> ids_;
  absl::flat_hash_set<uint32_t, ById, ById> rows_;
  std::unique_ptr<Order> order_ = std::make_unique<Order>();
  size_t memory_bytes_ = 0;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_RECORDS_ID_COLUMN_H_
