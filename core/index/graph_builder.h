#ifndef ROBUSTNN_CORE_INDEX_GRAPH_BUILDER_H_
#define ROBUSTNN_CORE_INDEX_GRAPH_BUILDER_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/distance/code_matrix.h"
#include "core/index/build_progress.h"
#include "core/index/graph.h"
#include "core/index/search.h"

namespace robustnn {

struct GraphSettings {
  // hnswlib's M and ef_construction.
  size_t links = 16;
  size_t construction_width = 100;
  // Entries in each bottom list: at least 2 * links, and any more are room for repairs.
  size_t degree = 32;
  // One row in this many reaches each next level.
  double rows_per_tower = 16;
  // The capped distance that the graph is built under.
  double p = 1;
  uint8_t cap = UINT8_MAX;
};

// The units of BuildProgress that BuildGraph reports.
inline uint64_t GraphWork(size_t rows, const GraphSettings& settings) { return rows * settings.construction_width; }

// Has hnswlib link the distinct rows of `codes`, on all workers. A cancelled build returns a graph
// that must not be searched.
Graph BuildGraph(const CodeMatrix& codes, const GraphSettings& settings, const Execution& execution,
                 BuildProgress& progress);

// The `count` nearest rows to each of `queries` by hnswlib's own search, beside the graph copied
// from the same index. This is the slow twin that the flat search is tested against.
struct LibraryAnswers {
  Graph graph;
  std::vector<std::vector<uint32_t>> nearest;
};
LibraryAnswers SearchWithLibrary(const CodeMatrix& codes, const GraphSettings& settings, const CodeMatrix& queries,
                                 size_t count);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_INDEX_GRAPH_BUILDER_H_
