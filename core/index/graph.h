#ifndef ROBUSTNN_CORE_INDEX_GRAPH_H_
#define ROBUSTNN_CORE_INDEX_GRAPH_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/index/twins.h"
#include "core/runtime/page_allocator.h"

namespace robustnn {

// The link lists of an hnswlib graph, copied into flat arrays and renumbered by row. A list that
// is not full is padded with its own row. Nothing changes it once the index is built.
struct Graph {
  // A row that reaches above the bottom level, and where its lists start in `upper_links`.
  struct Tower {
    uint32_t row = 0;
    uint32_t offset = 0;
  };

  Twins twins;

  // Each row's links on the bottom level, `degree` entries a row.
  size_t degree = 0;
  PageVector<uint32_t> links;

  // For each tower and each of its levels from 1 up: `upper_degree` rows, then their offsets.
  size_t upper_degree = 0;
  PageVector<uint32_t> upper_links;
  Tower entry;
  int top_level = 0;

  std::span<const uint32_t> Links(size_t row) const { return {links.data() + (row * degree), degree}; }
  std::span<uint32_t> Links(size_t row) { return {links.data() + (row * degree), degree}; }

  size_t UpperListOffset(Tower tower, int level) const { return tower.offset + (2 * upper_degree * (level - 1)); }

  size_t MemoryBytes() const { return twins.MemoryBytes() + HeapBytes(links) + HeapBytes(upper_links); }
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_INDEX_GRAPH_H_
