#ifndef ROBUSTNN_CORE_SPARSE_INVERTED_LISTS_H_
#define ROBUSTNN_CORE_SPARSE_INVERTED_LISTS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "core/runtime/page_allocator.h"
#include "core/sparse/gain_kernels.h"
#include "core/sparse/rating_matrix.h"

namespace robustnn {

// For each item of a matrix, the rows that rated it and a code for each rating. An item that many rows
// have is kept as a column of codes, which is summed a vector at a time. Immutable.
class InvertedLists {
 public:
  // Code 0 stands for no rating.
  static constexpr size_t kCodes = 16;
  // A posting is a row and its code.
  static constexpr size_t kMostRows = (size_t{1} << 32) / kCodes;

  // The values that have one code. With 15 distinct values or fewer, each usually has its own.
  struct Range {
    float low = std::numeric_limits<float>::infinity();
    float high = -std::numeric_limits<float>::infinity();
  };

  struct Term {
    uint32_t item = 0;
    Gains gains = {};
  };

  InvertedLists(const RatingMatrix& matrix, bool centred);

  bool centred() const { return centred_; }
  // What is subtracted from the row's ratings before they are compared.
  double Centre(size_t row) const { return centred_ ? means_[row] : 0; }
  const std::array<Range, kCodes>& ranges() const { return ranges_; }
  size_t MemoryBytes() const;

  // The rows, padded to whole blocks.
  size_t padded_rows() const { return padded_rows_; }
  // Whether each code stands for one value.
  bool lossless() const { return lossless_; }
  // Sets out[i * stride] to the least value of the item's code in rows[i], or to NaN if it has none.
  void Gather(uint32_t item, std::span<const uint32_t> rows, float* out, size_t stride) const;
  // Sets each row's sum to what it gains from `terms`, which must not overflow.
  void Sum(std::span<const Term> terms, std::span<uint16_t> sums) const;

 private:
  struct List {
    // In `columns_` if `count` is 0, and otherwise in `postings_`.
    size_t start = 0;
    uint32_t count = 0;
  };

  using Cuts = std::array<float, kCodes - 2>;

  Cuts ChooseCuts(const RatingMatrix& matrix) const;
  void Allot(const RatingMatrix& matrix);
  void Fill(const RatingMatrix& matrix, const Cuts& cuts);

  bool centred_;
  bool lossless_ = false;
  size_t padded_rows_;
  std::vector<double> means_;
  std::array<Range, kCodes> ranges_;
  std::vector<List> lists_;
  PageVector<uint32_t> postings_;
  PageVector<uint8_t> columns_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_SPARSE_INVERTED_LISTS_H_
