#ifndef ROBUSTNN_CORE_INDEX_EMBEDDING_H_
#define ROBUSTNN_CORE_INDEX_EMBEDDING_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/distance/code_matrix.h"
#include "core/distance/resolved_distance.h"
#include "core/index/graph.h"

namespace robustnn {

// A random sample of coordinates, each point's codes in them, and a graph over those codes. With
// luck the sample misses most of a pair's bad coordinates.
struct Embedding {
  // A coordinate that was drawn twice stands twice, and so counts double.
  std::vector<uint32_t> coordinates;
  CodeMatrix codes;
  Graph graph;

  size_t MemoryBytes() const { return codes.MemoryBytes() + graph.MemoryBytes(); }
};

// ceil(points^delta).
size_t EmbeddingCount(size_t points, double delta);

// The share of one budget that dropping each coordinate takes: 1 / ignore without costs. It is 0
// where the coordinate is masked or free, and above 1 where no budget can drop it.
std::vector<double> BudgetShares(const ResolvedDistance& distance, size_t dimension);

// Draws the coordinates of each of a segment's embeddings. A coordinate is taken a Poisson number
// of times with mean delta * ln(points) * its share of the budget, within the bounds that make a
// useful graph, and those that barely vary under `cap` are never taken.
std::vector<std::vector<uint32_t>> SampleCoordinates(const CodeMatrix& codes, uint8_t cap,
                                                     const ResolvedDistance& distance, double delta, uint64_t seed);

inline void Project(const uint8_t* code, std::span<const uint32_t> coordinates, uint8_t* out) {
  for (size_t i = 0; i < coordinates.size(); ++i) out[i] = code[coordinates[i]];
}

CodeMatrix Project(const CodeMatrix& codes, std::span<const uint32_t> coordinates);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_INDEX_EMBEDDING_H_
