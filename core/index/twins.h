#ifndef ROBUSTNN_CORE_INDEX_TWINS_H_
#define ROBUSTNN_CORE_INDEX_TWINS_H_

#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/distance/code_matrix.h"
#include "core/records/row_set.h"
#include "core/runtime/page_allocator.h"

namespace robustnn {

// Rows with equal codes. A crowd of them would link only to each other and trap searches, so a
// graph holds just the first of each kind, and the others follow it in a chain. Immutable.
class Twins {
 public:
  Twins() = default;
  explicit Twins(const CodeMatrix& codes);

  // The row that stands for `row` in the graph.
  uint32_t First(uint32_t row) const { return Has(row) ? ChainOf(row).first : row; }
  // kNoRow after the last.
  uint32_t Next(uint32_t row) const { return Has(row) ? ChainOf(row).next : kNoRow; }
  bool Has(uint32_t row) const { return !twinned_.empty() && ((twinned_[row / 64] >> (row % 64)) & 1) != 0; }

  size_t MemoryBytes() const { return HeapBytes(chains_) + HeapBytes(twinned_) + HeapBytes(before_); }

  void serialize(auto& archive) { archive(twinned_, before_, chains_); }

 private:
  struct Chain {
    uint32_t first;
    uint32_t next;

    void serialize(auto& archive) { archive(first, next); }
  };

  Chain ChainOf(uint32_t row) const {
    return chains_[before_[row / 64] + std::popcount(twinned_[row / 64] & ((uint64_t{1} << (row % 64)) - 1))];
  }

  // All are empty when all codes differ. The bits stay in cache, so rows without twins cost no miss.
  std::vector<uint64_t> twinned_;
  // How many rows have twins, before each word of those bits.
  std::vector<uint32_t> before_;
  // Of those rows alone.
  std::vector<Chain> chains_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_INDEX_TWINS_H_
