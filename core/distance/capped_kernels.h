#ifndef ROBUSTNN_CORE_DISTANCE_CAPPED_KERNELS_H_
#define ROBUSTNN_CORE_DISTANCE_CAPPED_KERNELS_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/distance/capped_query.h"
#include "core/distance/code_matrix.h"

// The capped sum of two codes is the sum over coordinates of min(gap, cap)^p, or of what
// a LevelRule makes of the gaps. Each kernel runs on
// the best instruction set of the machine.
namespace robustnn {

// CappedSums may write this many entries past the last one asked for.
inline constexpr size_t kSumsSlack = 3;

// sums[i] becomes the capped sum of `query` and row rows[i].
void CappedSums(const CappedQuery& query, const CodeMatrix& codes, std::span<const uint32_t> rows, uint32_t* sums);

// The capped sum of two rows of `stride` bytes, which need no alignment.
using CappedPairKernel = uint32_t (*)(const uint8_t* a, const uint8_t* b, size_t stride, uint8_t cap);
CappedPairKernel ChooseCappedPairKernel(Term term, size_t stride);

// A row with its capped sum, ordered by the sum.
struct Candidate {
  uint32_t sum = 0;
  uint32_t row = 0;

  auto operator<=>(const Candidate&) const = default;
};

// The rows from `first`, a multiple of CodeMatrix::kTileRows, to below `end`.
struct RowRun {
  size_t first = 0;
  size_t end = 0;

  size_t size() const { return end - first; }
};

// Appends those of `rows`, at least one, whose capped sum is below `ceiling`.
void FilterRows(const CappedQuery& query, const CodeMatrix& codes, RowRun rows, uint32_t ceiling,
                std::vector<Candidate>& survivors);

// Appends to survivors[lane] the rows in [first, end) whose capped sum is below that lane's
// ceiling. No query of the group may have levels. `first` is a multiple of CodeMatrix::kTileRows.
void FilterRows(const QueryGroup& group, const CodeMatrix& codes, size_t first, size_t end,
                std::span<std::vector<Candidate>, QueryGroup::kQueries> survivors);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_DISTANCE_CAPPED_KERNELS_H_
